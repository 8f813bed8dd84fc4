package kafkalag

import (
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// load gives the packages without their tests.
func load(t *testing.T, mode packages.LoadMode, patterns ...string) []*packages.Package {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | mode}, patterns...)
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %v: %v", patterns, err)
	}
	for p := range packages.Postorder(loaded) {
		_, _ = os.ReadDir(p.Dir) // so that go test, which does not see what go list reads, runs this again after a change
	}
	return loaded
}

func TestNoSourceDependsOnTheAnalysis(t *testing.T) {
	analysis := regexp.MustCompile(`^kafkalag/diagnose\b`)
	for p := range packages.Postorder(load(t, packages.NeedDeps, "./internal/source/...")) {
		for path := range p.Imports {
			if analysis.MatchString(path) && !analysis.MatchString(p.PkgPath) {
				t.Errorf("%s imports %s; let internal/app ask the analysis, and tell the source what to read", p.PkgPath, path)
			}
		}
	}
}

func TestTheAnalysisDoesNoIOAndReadsNoClock(t *testing.T) {
	pure := regexp.MustCompile(`^(cmp|context|errors|fmt|iter|maps|math|math/bits|regexp|slices|sort|strconv|strings|sync|time|unicode|unicode/utf8|kafkalag/(diagnose|internal/list|internal/observation|internal/clients|internal/text)\b.*)$`)
	impure := regexp.MustCompile(`^(time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|LoadLocation)|fmt\.(Print|Scan)\w*|context\.With(Timeout|Deadline)\w*)$`)
	for _, p := range load(t, packages.NeedTypes|packages.NeedTypesInfo, "./diagnose/...", "./internal/list", "./internal/observation") {
		for path := range p.Imports {
			if !pure.MatchString(path) {
				t.Errorf("%s imports %s, which is not known to be free of I/O", p.PkgPath, path)
			}
		}
		for name, object := range p.TypesInfo.Uses {
			if f, isFunc := object.(*types.Func); isFunc && impure.MatchString(f.FullName()) {
				t.Errorf("%s: the analysis must not call %s", p.Fset.Position(name.Pos()), f.FullName())
			}
		}
	}
}

func TestOnlyTheTimelineTellsTheSourcesApart(t *testing.T) {
	tells := regexp.MustCompile(`^(Source|History|Pastes?|Logs|From(OffsetsLog|Watching))$`)
	for _, p := range load(t, packages.NeedTypes|packages.NeedTypesInfo, "./diagnose/...") {
		if p.Name == "timeline" {
			continue
		}
		if _, imports := p.Imports["kafkalag/diagnose/timeline"]; imports && p.Name == "rule" {
			t.Error("a rule reads the measures, and not the timeline")
		}
		for name, object := range p.TypesInfo.Uses {
			if from := object.Pkg(); from != nil && from.Name() == "observation" && tells.MatchString(name.Name) {
				t.Errorf("%s: ask what the evidence can show, and not for %s", p.Fset.Position(name.Pos()), name)
			}
		}
	}
}

func TestOnlyToolsAndSkillKnowMCP(t *testing.T) {
	allowed := regexp.MustCompile(`^kafkalag/(tools|skill|internal/testkit/.*)$`)
	for _, p := range load(t, 0, "./...") {
		for path := range p.Imports {
			if strings.Contains(path, "/mcp-go") && !allowed.MatchString(p.PkgPath) {
				t.Errorf("%s imports %s", p.PkgPath, path)
			}
		}
	}
}
