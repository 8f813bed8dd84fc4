package main

import "testing"

func TestTuneTakesACandidateAsThePath(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	p.write("app.properties", "first.consumer.group.id=a\nsecond.consumer.group.id=b\nsecond.consumer.max.poll.records=500\n")
	const tune = "tune --offline --processing-ms-per-record 5000 --config-path app.properties"
	p.expect(tune, 0, `app.properties:3`)
	p.expect(tune+":3", 0, `\+second.consumer.max.poll.records`)
}
