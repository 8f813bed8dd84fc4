package reader

import (
	"slices"
	"testing"

	"kafkalag/internal/observation"
)

func TestChangelogsAreThoseOfOneApplication(t *testing.T) {
	topics := []string{"orders", "orders-changelog", "orders-by-key-repartition", "orders-by-key-changelog", "orders-v2-totals-changelog"}
	groups := []observation.Group{{ID: "orders"}, {ID: "orders-v2"}, {ID: "orders-by-key"}}
	for application, want := range map[string]string{"orders": "orders-by-key-changelog", "orders-v2": "orders-v2-totals-changelog"} {
		if got := changelogsOf(application, topics, groups); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %v, want %s", application, got, want)
		}
	}
}
