package kafkalag

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // with a colon it would lead to another site
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func proseOf(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchorsOf spells the headings as GitHub does.
func anchorsOf(prose string) []string {
	var anchors []string
	for _, found := range heading.FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	manual, _ := filepath.Glob("docs/*.md")
	for _, page := range append(manual, "README.md", "SKILL.md") {
		for _, found := range link.FindAllStringSubmatch(proseOf(t, page), -1) {
			target, anchor := page, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchorsOf(proseOf(t, target)), anchor) {
				t.Errorf("%s links to #%s, which %s lacks", page, anchor, target)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	manual, _ := filepath.Glob("docs/*.md")
	for _, page := range manual {
		if !strings.Contains(proseOf(t, "README.md"), "("+filepath.ToSlash(page)) {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}
