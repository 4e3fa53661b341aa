package remote

import "go.yaml.in/yaml/v3"

// A yamlIndex adds what one YAML document lists to an index.
type yamlIndex struct {
	tree    *yamlTree
	builder *indexBuilder
}

// parseYAMLIndex parses data in one piece.
func parseYAMLIndex(data []byte) (index, error) {
	tree, err := parseYAMLTree(data)
	if err != nil {
		return nil, err
	}
	y := yamlIndex{tree: tree, builder: newIndexBuilder()}
	if err := y.read(); err != nil {
		return nil, err
	}
	return y.builder.finish()
}

func (y yamlIndex) read() error {
	return y.tree.pairs(y.tree.root, func(key string, value *yaml.Node) (err error) {
		switch key {
		case "apiVersion":
			y.builder.apiVersion, _, err = y.tree.text(value)
		case "entries":
			err = y.tree.pairs(value, y.chart)
		}
		return err
	})
}

func (y yamlIndex) chart(name string, releases *yaml.Node) error {
	if err := y.builder.count(); err != nil {
		return err
	}
	return y.tree.items(releases, func(listed *yaml.Node) error {
		var r release
		var hasURL bool
		err := y.tree.pairs(listed, func(key string, value *yaml.Node) (err error) {
			switch key {
			case "version":
				r.version, _, err = y.tree.text(value)
			case "digest":
				r.digest, _, err = y.tree.text(value)
			case "urls":
				r.url, hasURL, err = y.firstURL(value)
			}
			return err
		})
		if err != nil {
			return err
		}
		return y.builder.add(name, r, hasURL)
	})
}

func (y yamlIndex) firstURL(urls *yaml.Node) (url string, found bool, err error) {
	err = y.tree.items(urls, func(item *yaml.Node) (err error) {
		if !found {
			url, found, err = y.tree.text(item)
		}
		return err
	})
	return url, found, err
}
