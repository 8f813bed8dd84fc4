package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
)

// PastLag is scored like a view: a healthy group's lag_over_time, with full ACLs.
const PastLag View = "lag_over_time"

// rows are the views, with the share of each that must be right. A first call with Describe alone need only not be wrong.
var rows = []struct {
	view  View
	floor float64
}{{Full, 0.9}, {FirstCall, 0}, {Sampled, 0.9}, {PastLag, 0.9}}

// A Result is one graded answer.
type Result struct {
	Kind  string
	Age   time.Duration
	View  View
	Grade Grade
	// Why and Summary explain a grade other than Right.
	Why, Summary string
}

// A Score collects results. It is safe for concurrent use.
type Score struct {
	mu      sync.Mutex
	results []Result
}

// Add counts a result.
func (s *Score) Add(r Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results = append(s.results, r)
}

func (s *Score) count(view View) (grades [WrongAndSure + 1]int, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.results {
		if r.View == view {
			grades[r.Grade]++
			total++
		}
	}
	return grades, total
}

// Table has a row for each view.
func (s *Score) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "view\tanswers\t%s\t%s\t%s\t%s\n", Right, Cautious, Wrong, WrongAndSure)
	for _, row := range rows {
		n, total := s.count(row.view)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", row.view, total, n[Right], n[Cautious], n[Wrong], n[WrongAndSure])
	}
	_ = table.Flush() // a Builder never fails
	return text.String()
}

// Failures has a line for each answer that should have been better.
func (s *Score) Failures() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, r := range s.results {
		if r.Grade >= Wrong || r.Grade == Cautious && r.View != FirstCall {
			lines = append(lines, fmt.Sprintf("%s [%s] at %4.0f s: %s: %s. %s\n", r.Kind, r.View, r.Age.Seconds(), r.Grade, r.Why, r.Summary))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// Check is an error if there are no answers, if any is wrong, or if too few of a view are right.
func (s *Score) Check() error {
	var errs []error
	if _, total := s.count(Full); total == 0 {
		errs = append(errs, errors.New("nothing was graded"))
	}
	for _, row := range rows {
		n, total := s.count(row.view)
		if wrong := n[Wrong] + n[WrongAndSure]; wrong > 0 {
			errs = append(errs, fmt.Errorf("%s: %d answers are wrong", row.view, wrong))
		}
		if float64(n[Right]) < row.floor*float64(total) {
			errs = append(errs, fmt.Errorf("%s: %d of %d answers are right, which is under %.0f%%", row.view, n[Right], total, 100*row.floor))
		}
	}
	return errors.Join(errs...)
}
