package remote

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	maxIndexBytes = 128 << 20
	// maxListed bounds the charts and releases of an index together. Each costs
	// far more than the three bytes in which it can be written.
	maxListed = 500_000
)

var (
	errNoIndex     = errors.New("it is not the index of a chart repository")
	errIndexCostly = errors.New("it is too costly to read")
)

// An index holds what is needed of a repository's index.yaml: the releases of
// each chart, without their descriptions.
type index map[string][]release

func (i index) size() (size int64) {
	for name, releases := range i {
		size += int64(len(name))
		for _, r := range releases {
			size += r.size()
		}
	}
	return size
}

// An indexBuilder collects an index, whatever its syntax, and enforces maxListed.
type indexBuilder struct {
	apiVersion string
	index      index
	listed     int
}

func newIndexBuilder() *indexBuilder { return &indexBuilder{index: index{}} }

// count is called for each chart and each release, usable or not.
func (b *indexBuilder) count() error {
	if b.listed++; b.listed > maxListed {
		return fmt.Errorf("%w: it lists more than %d charts and releases", errIndexCostly, maxListed)
	}
	return nil
}

// add leaves out a release that cannot be chosen or downloaded.
func (b *indexBuilder) add(chart string, r release, hasURL bool) error {
	if r.version != "" && hasURL {
		b.index[chart] = append(b.index[chart], r)
	}
	return b.count()
}

func (b *indexBuilder) finish() (index, error) {
	if b.apiVersion == "" {
		return nil, errNoIndex
	}
	return b.index, nil
}

// parseIndex takes time and memory in proportion to data, or fails with errIndexCostly.
func parseIndex(data []byte) (index, error) {
	if json.Valid(data) {
		// What has the wrong types for JSON, such as a number for a version, may still do as YAML.
		if i, err := parseJSONIndex(data); err == nil || errors.Is(err, errIndexCostly) {
			return i, err
		}
	}
	i, err := parseInPieces(data, minPieceBytes)
	switch {
	case err == nil:
		return i, nil
	case len(data) <= maxParsedBytes:
		return parseYAMLIndex(data)
	case errors.Is(err, errIndexCostly):
		return nil, err
	}
	return nil, fmt.Errorf("%w, or is above %d MiB and not laid out as Helm writes it", errNoIndex, maxParsedBytes>>20)
}
