package sim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestTheCorpusIsFrozen has no way to update its file. A change to the simulator must leave these runs as they are:
// put new behaviour behind a new field of the scenario, and draw that field only in freshKinds.
func TestTheCorpusIsFrozen(t *testing.T) {
	text, err := os.ReadFile("testdata/corpus.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, got := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n"), corpusSample(t)
	if len(got) != len(want) {
		t.Fatalf("%d fingerprints, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("got %q, want %q", got[i], want[i])
		}
	}
}

// corpusSample fingerprints the first few runs of each kind, and then the kinds of all seeds.
func corpusSample(t *testing.T) (lines []string) {
	const runsOfEachKind = 3
	drawn, order := map[string]int{}, sha256.New()
	for seed := range uint64(CorpusSeeds) {
		kind := KindOf(seed)
		fmt.Fprintln(order, kind)
		if drawn[kind]++; drawn[kind] <= runsOfEachKind {
			lines = append(lines, fmt.Sprint(seed, " ", kind, " ", fingerprint(t, Generate(seed))))
		}
	}
	return append(lines, fmt.Sprintf("kinds %.8x", order.Sum(nil)))
}

var inexactNumber = regexp.MustCompile(`\d+\.\d+|\d{7,}`)

// fingerprint covers the scenario, the offsets log, the members and the pastes. It rounds numbers to six digits and
// times to milliseconds, because processors differ in the last bit of a float.
func fingerprint(t *testing.T, r *Run) string {
	described, err := json.Marshal(r.Scenario)
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.New()
	fmt.Fprintln(sum, inexactNumber.ReplaceAllStringFunc(string(described), func(digits string) string {
		number, _ := strconv.ParseFloat(digits, 64)
		return fmt.Sprintf("%.6g", number)
	}))
	for _, rec := range r.log {
		fmt.Fprintln(sum, rec.at.Milliseconds(), rec.partition, rec.offset)
		if m := rec.membership; m != nil {
			fmt.Fprintln(sum, m.kind, m.epoch, m.tombstone)
			printSeats(sum, m.seats)
		}
	}
	for _, roster := range r.rosters {
		fmt.Fprintln(sum, roster.at.Milliseconds(), roster.state, roster.epoch)
		printSeats(sum, roster.seats)
	}
	fmt.Fprint(sum, r.Pasted())
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func printSeats(w io.Writer, seats []seat) {
	for _, s := range seats {
		fmt.Fprintln(w, s.id, s.revoking, byTopic(s.assigned))
	}
}
