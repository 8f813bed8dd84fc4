package deploy

// plainReleases has one for each manifest that no other tool reads.
func plainReleases(x *Index) (found []*release) {
	for _, file := range x.manifests("kind:") {
		found = append(found, &release{home: file, environment: environmentOf(file.Path), loose: true, render: func(r *renderer) []object {
			text, _ := r.text(file.Abs())
			return r.objectsOf(text)
		}})
	}
	return found
}
