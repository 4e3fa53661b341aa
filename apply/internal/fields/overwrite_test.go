package fields

import (
	"strings"
	"testing"
)

func TestValuesThatGitCouldNotGiveBack(t *testing.T) {
	const (
		key       = ` v1 f:data: {f:k: {}}`
		secret    = `kind: Secret, data: {k: old}`
		configMap = `kind: ConfigMap, data: {k: old}`
		generated = secret + `, metadata: {annotations: {nave.dev/generated: '["/stringData/k"]'}}`
	)
	for name, test := range map[string]struct {
		live   Object
		commit bool
		next   string
		// threatened is for next as a manifest, and overwritten for next as the result.
		threatened, overwritten string
	}{
		"Nave's own key":               {object(t, secret, "nave Apply"+key), false, `data: {k: new}`, "", ""},
		"a key set by hand":            {object(t, secret, "kubectl-patch Update"+key), false, `data: {k: new}`, ".data.k", ".data.k"},
		"a key set through stringData": {object(t, secret, "nave Apply"+key, "kubectl Apply v1 f:stringData: {f:k: {}}"), false, `data: {k: new}`, ".data.k", ".data.k"},
		"the same value":               {object(t, secret, "kubectl-patch Update"+key), false, `data: {k: old}`, "", ""},
		"an empty value":               {object(t, `kind: Secret, data: {k: ""}`, "kubectl Apply"+key), false, `data: {k: new}`, "", ""},
		"a key that the Secret keeps":  {object(t, secret, "kubectl-patch Update"+key), false, ``, "", ".data.k"},
		"a Secret of Helm's":           {object(t, secret, "helm Update"+key), true, `data: {k: new}`, ".data.k", ".data.k"},
		"a generated key that changes": {object(t, generated, "nave Apply"+key), true, `data: {k: new}`, ".data.k", ".data.k"},
		"a generated key that goes":    {object(t, generated, "nave Apply"+key), true, ``, ".data.k", ".data.k"},
		"a ConfigMap of Flux's":        {object(t, configMap, "kustomize-controller Apply"+key), true, `data: {k: new}`, "", ""},
		"a ConfigMap's extra key":      {object(t, configMap, "kubectl-create Update"+key), true, ``, ".data.k", ".data.k"},
		"drift":                        {object(t, `size: 1`, "kubectl-edit Update v1 f:size: {}"), false, `size: 2`, "", ""},
		"an adopted field":             {object(t, `size: 1`, "kubectl-edit Update v1 f:size: {}"), true, `size: 2`, ".size", ".size"},
		"a controller's field":         {object(t, `size: 1`, "operator Update v1 f:size: {}"), true, ``, "", ".size"},
		"an autoscaler's count":        {object(t, `size: 1`, "hpa Update v1/scale f:size: {}"), true, `size: 2`, "", ""},
		"no field tracking":            {object(t, `spec: {size: 1}`), true, `apiVersion: v1, spec: {size: 2}`, ".spec", ".spec"},
	} {
		values := test.live.ForeignSecrets()
		if test.commit {
			values = test.live.ForeignFields()
		}
		next := decode(t, test.next)
		if got := strings.Join(values.Threatened(next), " "); got != test.threatened {
			t.Errorf("%s: want %q threatened, got %q", name, test.threatened, got)
		}
		if got := strings.Join(values.Overwritten(next), " "); got != test.overwritten {
			t.Errorf("%s: want %q overwritten, got %q", name, test.overwritten, got)
		}
	}
}
