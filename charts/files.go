package charts

import "slices"

const header = "# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.\n"

// Files returns what is generated from the chart, by path in the repository.
func Files() (map[string][]byte, error) {
	install, err := Install()
	if err != nil {
		return nil, err
	}
	rendered, err := render(nil)
	if err != nil {
		return nil, err
	}
	definitions, err := definitions()
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{}
	add := func(path string, data []byte) { files[path] = slices.Concat([]byte(header), data) }
	kustomization := func(folder string, resources ...string) {
		text := "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
		for _, r := range resources {
			text += "  - " + r + "\n"
		}
		add("config/"+folder+"/kustomization.yaml", []byte(text))
	}

	add("config/install.yaml", install)
	var bases []string
	for _, d := range definitions {
		files["charts/unirvqa/crds/"+d.name] = d.data
		bases = append(bases, "bases/"+d.name)
	}
	kustomization("crd", bases...)
	all := []string{"namespace.yaml", "../crd"}
	for _, part := range parts {
		add("config/"+part+"/"+part+".yaml", rendered[part])
		kustomization(part, part+".yaml")
		all = append(all, "../"+part)
	}
	add("config/default/namespace.yaml", []byte(namespace))
	kustomization("default", all...)
	return files, nil
}
