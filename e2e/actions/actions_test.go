//go:build kafka && slow && linux

// Package actions follows only the first action of each answer, on a real Spring Boot service that writes to a real PostgreSQL.
package actions

import (
	"flag"
	"testing"
	"time"
)

var record = flag.Bool("record", false, "save what each diagnosis saw in diagnose/testdata/actions")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // the scenes mostly wait
	m.Run()
}

// A service is well for healthyFor, and its engineer is paged once an incident has lasted pagedAfter.
const healthyFor, pagedAfter = 120 * time.Second, 80 * time.Second

func stage(incident func()) {
	time.Sleep(healthyFor)
	incident()
	time.Sleep(pagedAfter)
}

var (
	scaleUp      = step{cause: "too-few-consumers", action: "Scale the service to", effect: "better"}
	scaleUpAgain = step{cause: scaleUp.cause, action: scaleUp.action, spare: true}
)

// Each cause is followed by its near miss. Unless a scene says otherwise, a consumer handles 10 records/s and has a connection to itself.
var scenes = map[string]func(*testing.T, *site){
	"an exhausted pool": func(t *testing.T, s *site) {
		v := s.service(t, "small-pool", settings{concurrency: 6, poolSize: 2})
		v.feed(12)
		stage(func() { v.perSecond.Store(32) })
		e := newEngineer(t, v)
		e.dumps = true
		e.resolve(step{cause: "sink-saturated", action: "Raise " + poolSize, effect: "better"})
	},
	"a roomy pool with too few consumers": func(t *testing.T, s *site) {
		v := s.service(t, "roomy-pool", settings{concurrency: 2})
		v.feed(12)
		stage(func() { v.perSecond.Store(32) })
		e := newEngineer(t, v)
		e.dumps = true
		e.resolve(scaleUp, scaleUpAgain)
	},

	"a slow deploy": func(t *testing.T, s *site) {
		v := s.service(t, "slow-deploy", settings{concurrency: 3, statement: takes(0.06)})
		v.feed(24)
		stage(func() { v.change("Check each order", settings{statement: takes(0.3)}) })
		newEngineer(t, v).resolve(step{cause: "deploy-regression", action: "Roll back", effect: "better"})
	},
	"a harmless deploy during which input rose": func(t *testing.T, s *site) {
		v := s.service(t, "harmless-deploy", settings{concurrency: 3})
		v.feed(18)
		stage(func() {
			v.perSecond.Store(45)
			v.change("Name the service", settings{"spring.application.name": "shop"})
		})
		newEngineer(t, v).resolve(scaleUp, scaleUpAgain)
	},

	"a true shortage": func(t *testing.T, s *site) {
		v := s.service(t, "shortage", settings{concurrency: 2})
		v.feed(12)
		stage(func() { v.perSecond.Store(72) })
		newEngineer(t, v).resolve(
			step{cause: scaleUp.cause, action: "Scale the service to 3 consumers, as a first step", effect: "better"},
			step{cause: scaleUp.cause, action: "Scale the service to 12 consumers", effect: "better"})
	},
	"a shortage in which more members do not raise the total": func(t *testing.T, s *site) {
		v := s.service(t, "hot-row", settings{concurrency: 2, statement: "call store_and_total(?, 0.05)"})
		v.feed(12)
		stage(func() { v.perSecond.Store(36) })
		newEngineer(t, v).resolve(
			step{cause: scaleUp.cause, action: scaleUp.action, effect: "none"},
			step{cause: "sink-saturated", action: "Batch the writes", effect: "better"})
	},

	"a pipeline blocked on a table lock": func(t *testing.T, s *site) {
		second := s.service(t, "second-stage", settings{concurrency: 3, statement: takes(0.03)})
		first := s.service(t, "first-stage", settings{concurrency: 3, statement: takes(0.05), outputTopic: second.name})
		first.feed(14)
		stage(func() { s.postgres.lockTable(t, first.name) })
		newEngineer(t, second, first).resolve(
			step{cause: "input-stopped", action: "Diagnose group", upstream: first.name},
			step{cause: "group-stalled", action: "Take a thread dump"},
			step{cause: "group-stalled", action: "Give the call at example.shop.Orders.store"})
	},
	"a producer that stopped while an unrelated group stalled": func(t *testing.T, s *site) {
		v := s.service(t, "no-input", settings{concurrency: 2})
		unrelated := s.service(t, "unrelated", settings{concurrency: 2, statement: takes(0.03)})
		v.feed(6)
		unrelated.feed(25)
		stage(func() {
			v.perSecond.Store(0)
			s.postgres.lockTable(t, unrelated.name)
		})
		newEngineer(t, v).diagnose(step{cause: "input-stopped"})
	},
}

func TestFirstActions(t *testing.T) {
	s := newSite(t)
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene(t, s)
		})
	}
}
