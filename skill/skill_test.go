package skill

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"kafkalag"
)

func TestSkillFollowsTheSpecification(t *testing.T) {
	parts := strings.SplitN(kafkalag.Skill, "---\n", 3)
	if len(parts) != 3 || parts[0] != "" {
		t.Fatal("SKILL.md must open with its front matter")
	}
	var front struct {
		Name, Description, Compatibility, License string
		Metadata                                  map[string]string
	}
	if err := yaml.Load([]byte(parts[1]), &front, yaml.WithKnownFields()); err != nil {
		t.Fatal(err)
	}
	if front.Name != Name || len(Name) > 64 || !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(Name) {
		t.Errorf("bad name %q", front.Name)
	}
	if len(front.Description) > 1024 || len(front.Compatibility) > 500 || strings.ContainsAny(front.Description, "<>") || strings.Count(parts[2], "\n") > 500 {
		t.Error("a field or the body is over its limit, or the description holds a tag")
	}
	for _, phrase := range []string{"monitor kafka consumer lag", "tune kafka max.poll.interval.ms", "fix kafka rebalance storm"} {
		if !strings.Contains(front.Description, phrase) {
			t.Errorf("the description lacks %q", phrase)
		}
	}
}
