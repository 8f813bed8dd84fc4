package deploy

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"kafkalag/internal/list"
	"kafkalag/internal/service/workspace"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// describe gives each workload's replicas with their origin, or why they are not known.
func describe(t *testing.T, archive *txtar.Archive) string {
	dir := t.TempDir()
	tree, err := txtar.FS(archive)
	ok(t, err)
	ok(t, os.CopyFS(dir, tree))
	roots := workspace.Roots{dir}
	files := list.Map(archive.Files, func(f txtar.File) workspace.File {
		file, err := roots.Read(f.Name)
		ok(t, err)
		return file
	})
	return strings.Join(list.Map(NewIndex(roots, files).Workloads(), func(w *Workload) string {
		if w.Unread != "" {
			return w.Environment + " unread"
		}
		file, line := w.Size().Replicas.Origin()
		return fmt.Sprintf("%s %s %s:%d", w.Environment, w.Size().Replicas.Text, file.Path, line)
	}), ", ")
}

const (
	appTemplate = "kind: Deployment\nmetadata: {name: app}\nspec:\n  replicas: {{ .Values.copies }}\n"
	appChart    = "-- charts/app/Chart.yaml --\nname: app\n-- charts/app/values.yaml --\ncopies: 1\n-- charts/app/templates/app.yaml --\n" +
		appTemplate
	base = "-- base/kustomization.yaml --\nresources: [app.yaml]\ncommonLabels: {tier: worker}\n" +
		"-- base/app.yaml --\nkind: Deployment\nmetadata: {name: app}\nspec:\n  replicas: 1\n"
	overlay = base + "-- prod/kustomization.yaml --\nbases: [../base]\n"
	patch   = "-- prod/p.yaml --\nkind: Deployment\nmetadata: {name: app}\nspec:\n  replicas: 2\n"
	argo    = appChart + "-- prod/app.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    path: charts/app\n    helm:\n"
	// fluxBase ends in an overlay, and so does argoBase.
	fluxBase = appChart + "-- base/app.yaml --\nkind: HelmRelease\nmetadata: {name: app}\nspec:\n  chart: {spec: {chart: ./charts/app}}\n" +
		"  values:\n    copies: 2\n" + onBase
	argoBase = appChart + "-- base/app.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\n" +
		"spec:\n  source: {path: charts/app}\n" + onBase
	onBase = "-- base/kustomization.yaml --\nresources: [app.yaml]\n-- prod/kustomization.yaml --\nresources: [../base]\n"
	flux   = appChart + "-- prod/app.yaml --\nkind: HelmRelease\nspec:\n  chart: {spec: {chart: ./charts/app}}\n"
)

func TestTheLayerThatWinsIsTheOrigin(t *testing.T) {
	for name, c := range map[string]struct{ files, want string }{
		"values for development": {appChart + "-- charts/app/values.dev.yaml --\ncopies: 2\n",
			"dev 2 charts/app/values.dev.yaml:1, default 1 charts/app/values.yaml:1"},
		"values in a folder":   {appChart + "-- envs/prod/app.yaml --\ncopies: 2\n", "prod 2 envs/prod/app.yaml:1"},
		"values with no chart": {"-- values-prod.yaml --\nreplicaCount: 2\n", "prod unread"},
		"Argo CD's values":     {argo + "      values: |\n        copies: 2\n", "prod 2 prod/app.yaml:8"},
		"Argo CD's parameters": {argo + "      valuesObject: {copies: 2}\n      parameters:\n        - {name: copies, value: \"2\"}\n",
			"prod 2 prod/app.yaml:9"},
		"a missing values file": {argo + "      valueFiles: [gone.yaml]\n", "prod unread"},
		"Flux's values":         {flux + "  values:\n    copies: 2\n", "prod 2 prod/app.yaml:5"},
		"Flux's valuesFrom":     {flux + "  valuesFrom: [{kind: Secret, name: s}]\n", "prod unread"},
		"Flux's postRenderers":  {flux + "  postRenderers: [{kustomize: {patches: [{patch: 'spec: {replicas: 3}'}]}}]\n", "prod unread"},
		"a HelmRelease in two overlays": {fluxBase + "patches:\n- target: {kind: HelmRelease}\n  patch: |\n    - op: replace\n" +
			"      path: /spec/values\n      value:\n        copies: 2\n-- staging/kustomization.yaml --\nresources: [../base]\n",
			"prod 2 prod/kustomization.yaml:8, staging 2 base/app.yaml:6"},
		"a HelmRelease that is a patch": {fluxBase + "patches: [{path: p.yaml}]\n-- prod/p.yaml --\nkind: HelmRelease\n" +
			"metadata: {name: app}\nspec:\n  chart: {spec: {chart: ./charts/app}}\n  values:\n    copies: 3\n", "prod 3 prod/p.yaml:6"},
		"a patched Application": {argoBase + "patches: [{path: p.yaml}]\n-- prod/p.yaml --\nkind: Application\nmetadata: {name: app}\n" +
			"spec:\n  source:\n    helm:\n      valuesObject:\n        copies: 3\n", "prod 3 prod/p.yaml:7"},
		"a patch in Flux's Kustomization": {overlay + "-- sync.yaml --\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n" +
			"spec: {path: ./prod, patches: [{patch: 'spec: {replicas: 3}'}]}\n", "prod unread"},
		"replicas in an Application": {overlay + "-- sync.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\n" +
			"spec: {source: {path: prod, kustomize: {replicas: [{name: app, count: 3}]}}}\n", "prod unread"},
		"an Application's other patch": {overlay + "-- sync.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\n" +
			"spec: {source: {path: prod, kustomize: {patches: [{patch: 'spec: {host: shop}'}]}}}\n", "prod 1 base/app.yaml:4"},
		"an older patch": {overlay + "patchesStrategicMerge: [p.yaml]\n" + patch, "prod 2 prod/p.yaml:4"},
		"a patch by label": {overlay + "patches: [{path: p.yaml, target: {labelSelector: 'tier in (worker)'}}]\n" + patch,
			"prod 2 prod/p.yaml:4"},
		"a patch of others": {overlay + "patches: [{path: p.yaml, target: {labelSelector: tier!=worker}}]\n" + patch,
			"prod 1 base/app.yaml:4"},
		"replicas after patches": {overlay + "replicas:\n- name: app\n  count: 2\npatches: [{path: p.yaml}]\n" + patch,
			"prod 2 prod/kustomization.yaml:4"},
		"a remote component": {overlay + "components: [https://example.com/scaling]\n", "prod unread"},
		"a replacement":      {overlay + "replacements: [{targets: [{fieldPaths: [spec.replicas]}]}]\n", "prod unread"},
		"a base that is a loop": {"-- prod/kustomization.yaml --\nresources: [../base]\n-- base/kustomization.yaml --\nresources: [.]\n",
			"prod unread"},
		"a chart in an overlay": {
			appChart + "-- kustomization.yaml --\nhelmCharts:\n- name: app\n  valuesInline:\n    copies: 2\n", "default 2 kustomization.yaml:4",
		},
		"Compose's override": {
			"-- compose.yaml --\nservices:\n  app:\n    image: app\n    scale: 2\n-- compose.override.yaml --\nservices:\n  app:\n    scale: 2\n",
			"default 2 compose.override.yaml:3",
		},
	} {
		if got := describe(t, txtar.Parse([]byte(c.files))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPackedChartIsRendered(t *testing.T) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for name, text := range map[string]string{"app/Chart.yaml": "name: app\n", "app/templates/app.yaml": appTemplate} {
		ok(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
		_, err := entries.Write([]byte(text))
		ok(t, err)
	}
	ok(t, entries.Close())
	ok(t, zipped.Close())
	archive := txtar.Parse([]byte("-- Chart.yaml --\nname: shop\ndependencies: [{name: app}]\n-- values.yaml --\napp:\n  copies: 2\n"))
	archive.Files = append(archive.Files, txtar.File{Name: "charts/app-1.0.0.tgz", Data: packed.Bytes()})
	if got := describe(t, archive); got != "default 2 values.yaml:2" {
		t.Error(got)
	}
}
