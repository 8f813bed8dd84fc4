package rule

import "testing"

func TestMembersWithOnePartitionEachAreEvenlyAssigned(t *testing.T) {
	d := Diagnose(tell(`
		input orders-0 20
		input orders-1 5 -300=40
		member a .. orders-0
		member b .. orders-1
		commits orders-0,orders-1 .. every=5 rate=8`))
	if holdsAmong(d.Findings, unevenAssignment.Code) != nil || holdsAmong(d.Findings, slowProcessing.Code) == nil {
		t.Errorf("%+v", d.Findings)
	}
}
