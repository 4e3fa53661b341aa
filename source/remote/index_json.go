package remote

import (
	"bytes"
	"encoding/json"
	"strings"
)

// A jsonIndex reads one release at a time. Decoding the whole would allocate for
// every element of every list before any of them could be counted.
type jsonIndex struct {
	decoder *json.Decoder
	builder *indexBuilder
}

// parseJSONIndex takes valid JSON.
func parseJSONIndex(data []byte) (index, error) {
	j := jsonIndex{decoder: json.NewDecoder(bytes.NewReader(data)), builder: newIndexBuilder()}
	// Helm decodes with encoding/json, which ignores the case of a field's name.
	err := j.object(func(key string) error {
		switch {
		case strings.EqualFold(key, "apiVersion"):
			return j.decoder.Decode(&j.builder.apiVersion)
		case strings.EqualFold(key, "entries"):
			return j.object(j.chart)
		}
		return j.decoder.Decode(&ignoredJSON{})
	})
	if err != nil {
		return nil, err
	}
	return j.builder.finish()
}

func (j jsonIndex) chart(name string) error {
	if err := j.builder.count(); err != nil {
		return err
	}
	// Of two charts of one name, encoding/json keeps the last.
	delete(j.builder.index, name)
	return j.elements('[', func() error {
		var listed struct {
			Version string      `json:"version"`
			URLs    *[1]*string `json:"urls"` // An array drops the mirrors as they are read.
			Digest  string      `json:"digest"`
		}
		if err := j.decoder.Decode(&listed); err != nil {
			return err
		}
		r := release{version: listed.Version, digest: listed.Digest}
		hasURL := listed.URLs != nil && listed.URLs[0] != nil
		if hasURL {
			r.url = *listed.URLs[0]
		}
		return j.builder.add(name, r, hasURL)
	})
}

// object calls readValue after each key of the next value.
func (j jsonIndex) object(readValue func(key string) error) error {
	return j.elements('{', func() error {
		token, err := j.decoder.Token()
		key, ok := token.(string)
		if err != nil || !ok {
			return errNoIndex
		}
		return readValue(key)
	})
}

// elements calls read for each element of the next value, which is null or begins with opening.
func (j jsonIndex) elements(opening json.Delim, read func() error) error {
	token, err := j.decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return errNoIndex
	}
	for j.decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = j.decoder.Token()
	return err
}

// ignoredJSON takes any value and builds nothing.
type ignoredJSON struct{}

func (*ignoredJSON) UnmarshalJSON([]byte) error { return nil }
