package declared

import (
	"context"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/config"
)

// definitions are by kind.
var definitions = map[string]func() *definition{
	"GitSource": define("gitsources"), "Sync": define("syncs"), "SpokeCluster": define("spokeclusters"), "Tenant": define("tenants"),
	"OCISource": define("ocisources"), "SyncSet": define("syncsets"),
}

// definition is a CRD, as an API server holds it.
type definition struct {
	namespaced bool
	structure  *schema.Structural
	schema     validation.SchemaValidator
	rules      *cel.Validator
}

// define panics at a fault, since the CRDs are part of the binary.
func define(resource string) func() *definition {
	return sync.OnceValue(func() *definition {
		data, err := config.Base.ReadFile("crd/nave.dev_" + resource + ".yaml")
		utilruntime.Must(err)
		var crd apiextensionsv1.CustomResourceDefinition
		utilruntime.Must(yaml.Unmarshal(data, &crd))
		var props apiextensions.JSONSchemaProps
		utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil))

		d := &definition{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
		d.structure, err = schema.NewStructural(&props)
		utilruntime.Must(err)
		d.schema, _, err = validation.NewSchemaValidator(&props)
		utilruntime.Must(err)
		d.rules = cel.NewValidator(d.structure, true, celconfig.PerCallLimit)
		return d
	})
}

// check gives a manifest its defaults, and says what a hub would refuse in it.
func (d *definition) check(manifest map[string]any) error {
	defaulting.PruneNonNullableNullsWithoutDefaults(manifest, d.structure)
	defaulting.Default(manifest, d.structure)
	errs := validation.ValidateCustomResource(nil, manifest, d.schema)
	if len(errs) == 0 {
		errs, _ = d.rules.Validate(context.Background(), nil, d.structure, manifest, nil, celconfig.RuntimeCELCostBudget)
	}
	return errs.ToAggregate()
}
