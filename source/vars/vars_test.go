package vars_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

const pem = "-----BEGIN CERTIFICATE-----\nAAAA\r\n-----END CERTIFICATE-----\n"

var values = vars.Values{
	"cluster.name": "eu-1", "cluster.labels.example.com/tier-1": "gold", "cluster.vars.empty": "",
	"vars.agent": "007", "vars.answer": "no", "vars.version": "1.10", "vars.on": "true", "vars.huge": "99999999999999999999",
	"vars.pem": pem, "vars.yaml": "a: b # c\n---\nkind: Secret", "vars.nested": "${cluster.name} $${vars.on}",
}

// holding returns a render of one object, whose field "value" is text.
func holding(text string) []*unstructured.Unstructured {
	return []*unstructured.Unstructured{{Object: map[string]any{"kind": "Thing", "metadata": map[string]any{"name": "one"}, "value": text}}}
}

func parse(t *testing.T, documents ...string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for _, text := range documents {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, obj)
	}
	return objects
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestValuesArriveVerbatimAndChangeTypeOnlyOnRequest(t *testing.T) {
	for text, want := range map[string]any{
		"${cluster.name}/${cluster.labels.example.com/tier-1}": "eu-1/gold",

		"${vars.agent}":   "007",
		"${vars.answer}":  "no",
		"${vars.version}": "1.10",
		"${vars.on}":      "true",
		"${vars.pem}":     pem,
		"${vars.yaml}":    values["vars.yaml"],
		"${vars.nested}":  values["vars.nested"],

		"${vars.agent|int}":         int64(7),
		"${vars.on|bool}":           true,
		"${vars.unset:--3|int}":     int64(-3),
		"${vars.unset:-false|bool}": false,

		"${vars.unset:-a:-b|c}":          "a:-b|c",
		"db-${vars.unset:-}x":            "db-x",
		"db-${cluster.vars.empty:-one}x": "db-x",
		"$${vars.unset} ${vars.on}":      "${vars.unset} true",
		"$${vars.unset|float}":           "${vars.unset|float}",
	} {
		objects := holding(text)
		if err := values.Substitute(objects); err != nil || objects[0].Object["value"] != want || len(objects[0].Object) != 3 {
			t.Errorf("%s gave %#v and %v, want %#v", text, objects[0].Object, err, want)
		}
	}
}

func TestOtherDollarTextIsLeftAlone(t *testing.T) {
	t.Setenv("HOME", "/leaked")
	for _, text := range []string{
		`echo ${HOME} $HOME $1 $$ $${HOME} \\ \$ ${x:-y} ${#list[@]}`, "$(POD_IP)", "${{ vars.on }}", "${cluster}", "${cluster.names}", "${vars.}", "${vars.on", "$",
	} {
		objects := holding(text)
		if err := values.Substitute(objects); err != nil || objects[0].Object["value"] != text {
			t.Errorf("%s gave %q and %v", text, objects[0].Object["value"], err)
		}
	}
}

func TestFaultsAreFoundBeforeDeliveryAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"db-${cluster.vars.site}x":   "${cluster.vars.site} is not set and has no default",
		"${vars.version|int}":        "${vars.version|int} is not an integer",
		"${vars.huge|int}":           "${vars.huge|int} is not an integer",
		"${cluster.vars.empty|int}":  "${cluster.vars.empty|int} is not an integer",
		"${vars.unset:-secret|int}":  "${vars.unset|int} is not an integer",
		"${vars.answer|bool}":        "${vars.answer|bool} is neither true nor false",
		"port ${vars.agent|int}":     "${vars.agent|int} must be the whole value",
		"${vars.agent|secret}":       "${vars.agent} has an unknown conversion; write ${vars.agent|int}, ${vars.agent|bool} or ${vars.agent:-default|int}",
		"${vars.on:-${vars.answer}}": "the default of ${vars.on} may hold neither a brace nor another variable",
		"${vars.on:-{}}":             "the default of ${vars.on} may hold neither a brace nor another variable",
	} {
		uses, planning := vars.Uses(holding(text))
		if planning == nil {
			_, planning = values.Select(uses)
		}
		for _, err := range []error{planning, values.Substitute(holding(text))} {
			if want := "Thing one: " + want; fmt.Sprint(err) != want {
				t.Errorf("%s gave the error %v, want %s", text, err, want)
			}
		}
	}
}

func TestDefaultsApplyWithNoVariablesAtAll(t *testing.T) {
	if got, err := vars.Values(nil).Expand("apps/${cluster.labels.env:-dev}"); got != "apps/dev" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestOnlyStringValuesOfWillingObjectsAreSubstituted(t *testing.T) {
	untouched := []string{
		`{apiVersion: nave.dev/v1alpha1, kind: Sync, spec: {path: "${vars.unset}"}}`,
		`{kind: ConfigMap, metadata: {annotations: {nave.dev/substitute: "false"}}, data: {a: "${vars.unset} $${vars.on}"}}`,
		`{kind: ConfigMap, data: {"${vars.on}": key}, number: 1, nothing: null}`,
		`{kind: Secret, data: {a: JHt2YXJzLm9ufQ==}}`, // ${vars.on}
	}
	got := parse(t, append(untouched, `{kind: Pod, metadata: {name: "${cluster.name}"}, list: [[{a: "${vars.on|bool}"}], "${vars.on}"]}`)...)
	want := parse(t, append(untouched, `{kind: Pod, metadata: {name: eu-1}, list: [[{a: true}], "true"]}`)...)
	if err := values.Substitute(got); err != nil || !cmp.Equal(got, want) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
	wantError(t, values.Substitute(parse(t, `{kind: Pod, metadata: {annotations: {nave.dev/substitute: "no"}}}`)), `must be "true" or "false"`)
}

func TestAClusterGetsOnlyTheValuesThatItsObjectsUse(t *testing.T) {
	documents := []string{
		`{kind: Pod, metadata: {name: b}, a: "${vars.agent|int}", b: "${cluster.name} ${vars.unset:-secret} $${vars.pem}"}`,
		`{kind: Pod, metadata: {name: a}, a: "${cluster.name}"}`,
	}
	objects := parse(t, documents...)
	uses, err := vars.Uses(objects)
	want := []v1alpha1.Variable{
		{Name: "cluster.name", UsedBy: "Pod a"},
		{Name: "vars.agent", Type: "int", UsedBy: "Pod b"},
		{Name: "vars.unset", Optional: true, UsedBy: "Pod b"},
	}
	if err != nil || !cmp.Equal(uses, want) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, uses))
	}
	if !cmp.Equal(objects, parse(t, documents...)) {
		t.Error("listing the variables changed the objects")
	}
	if got, err := values.Select(uses); err != nil || !cmp.Equal(got, vars.Values{"cluster.name": "eu-1", "vars.agent": "007"}) {
		t.Errorf("selected %v, with %v", got, err)
	}
}

func TestALongValueCannotMultiplyWithoutBound(t *testing.T) {
	long := vars.Values{"vars.long": strings.Repeat("x", 1<<20)}
	var objects []*unstructured.Unstructured
	for range 100 {
		objects = append(objects, holding("${vars.long}")...)
	}
	wantError(t, long.Substitute(objects), "with ${vars.long}, variables add more than")
	wantError(t, long.Substitute(holding(strings.Repeat("${vars.long}", 1<<20))), "variables add more than")
	_, err := long.Expand("${vars.long}")
	wantError(t, err, "variables add more than")
}

func FuzzPlanningAgreesWithDelivery(f *testing.F) {
	for _, text := range []string{"${vars.x}", "a${vars.x:-b}$${vars.y}", "${vars.x|int}", "${vars.y:-true|bool}", "$$${cluster.name}${", "${vars.x:-${vars.y}}"} {
		f.Add(text, "1")
		f.Add(text, "${vars.y}\n")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		if !utf8.ValidString(text) || len(text)*len(value) > 1<<20 {
			return // Neither can come from a render that is within its limits.
		}
		all := vars.Values{"vars.x": value, "cluster.name": "eu-1", "vars.unused": "1"}
		whole, selective := holding(text), holding(text)
		direct := all.Substitute(whole)
		uses, planned := vars.Uses(selective)
		if planned != nil {
			return // A default may be at fault that this cluster would not have used.
		}
		selected, planned := all.Select(uses)
		if (planned == nil) != (direct == nil) {
			t.Fatalf("planning gave %v, and delivery %v", planned, direct)
		}
		if planned != nil {
			return
		}
		if err := selected.Substitute(selective); err != nil || !cmp.Equal(whole, selective) {
			t.Fatalf("the selected values give another result: %v\n%s", err, cmp.Diff(whole, selective))
		}
		if got := whole[0].Object["value"]; len(uses) == 0 && !strings.Contains(text, "$${") && got != text {
			t.Fatalf("text without variables became %q", got)
		}
		if text == "${vars.x}" && whole[0].Object["value"] != value {
			t.Fatalf("the value became %q", whole[0].Object["value"])
		}
	})
}

func TestAMisspeltVariableIsRefusedAndOtherTextIsNot(t *testing.T) {
	for text, refused := range map[string]bool{
		"${cluster.label.env}": true, "${cluster.var.x}": true, "a ${var.x} b": true, "${ vars.x }": true, "${Cluster.Name}": true,
		"${cluster.labels[env]}": true, "${vars.x": true, "${vars.x} ${vars.secret word}": true,
		"${vars.x}": false, "$${vars.x}": false, "$${var.x}": false, "${vars[@]} ${var[0]} ${VAR}": false,
		"${cluster.lables.env}": true, "${cluster} ${cluster:regex}": false, "${{ vars.on }}": false,
	} {
		_, err := vars.Uses(holding(text))
		if message := fmt.Sprint(err); strings.Contains(message, "starts no variable") != refused || strings.Contains(message, "secret") {
			t.Errorf("%s: got %v", text, err)
		}
		if _, err := (vars.Values{"vars.x": "1"}).Expand(text); (err != nil) != refused {
			t.Errorf("%s, as a path: got %v", text, err)
		}
	}
}
