package health

import (
	"strings"
	"testing"
)

func TestGateways(t *testing.T) {
	listener := func(conditions ...string) string {
		return statusWith("listeners: [{name: https, "+conds(conditions...)+"}]",
			"Accepted=True@2", "Programmed=True@2")
	}
	testOperator(t, "gateway.networking.k8s.io/v1", []operatorCase{
		{"new", "GatewayClass", statusOf("Accepted=Unknown:Pending"), Progressing, "Pending"},
		{"accepted", "GatewayClass", statusOf("Accepted=True@2"), Healthy, ""},
		{"new", "Gateway", statusOf("Accepted=Unknown:Pending", "Programmed=Unknown:Pending"), Progressing, "Pending"},
		{"programmed", "Gateway", listener("Accepted=True@2", "Programmed=True@2", "Conflicted=False@2"), Healthy, ""},
		{"changed", "Gateway", statusOf("Accepted=False:UnsupportedAddress@1"), Progressing, "is about 1"},
		{"refused", "Gateway", statusOf("Accepted=False:UnsupportedAddress@2"), Failed, "UnsupportedAddress"},
		{"without a Secret", "Gateway",
			listener("Programmed=False:Invalid@2", "ResolvedRefs=False:InvalidCertificateRef@2"),
			Progressing, "listener https: ResolvedRefs=False: InvalidCertificateRef"},
		{"with a refused listener", "Gateway", listener("Accepted=False:UnsupportedProtocol@2"), Failed, "https"},
		{"of an early release", "Gateway", statusOf("Scheduled=True@2", "Ready=True@2"), Healthy, ""},
	})
}

func TestRoutes(t *testing.T) {
	entry := func(ref string, conditions ...string) string {
		return "{parentRef: {" + ref + "}, controllerName: example.com/gateway, " + conds(conditions...) + "}"
	}
	parents := func(refs string, entries ...string) string {
		return "spec: {parentRefs: [" + refs + "]}, status: {parents: [" + strings.Join(entries, ", ") + "]}"
	}
	const a = "{name: a}"
	accepted := entry("kind: Gateway, namespace: shop, name: a", "Accepted=True@2", "ResolvedRefs=True@2")
	testOperator(t, "gateway.networking.k8s.io/v1", []operatorCase{
		{"new", "HTTPRoute", parents(a), Progressing, "Gateway shop/a: no controller"},
		{"accepted", "HTTPRoute", parents(a, accepted), Healthy, ""},
		{"changed", "HTTPRoute", parents(a, entry("name: a", "Accepted=True@1")), Progressing, "present spec"},
		{"with a new parent", "HTTPRoute", parents(a+", {name: b}", accepted), Progressing, "shop/b"},
		{"with a namesake", "HTTPRoute", parents("{name: a, namespace: edge}", accepted), Progressing, "edge/a"},
		{"with a former parent", "HTTPRoute", parents(a, accepted, entry("name: b", "Accepted=False@2")), Healthy, ""},
		{"with a former controller", "HTTPRoute", parents(a, entry("name: a", "Accepted=False@1"), accepted),
			Healthy, ""},
		{"on another listener", "GRPCRoute",
			parents("{name: a, sectionName: https}", entry("name: a, sectionName: http", "Accepted=True@2")),
			Progressing, "shop/a/https"},
		{"without a backend", "HTTPRoute",
			parents(a, entry("name: a", "Accepted=True@2", "ResolvedRefs=False:BackendNotFound@2")),
			Progressing, "BackendNotFound"},
		{"not allowed", "TLSRoute", parents(a, entry("name: a", "Accepted=False:NotAllowedByListeners@2")),
			Progressing, "NotAllowedByListeners"},
		{"fallen back", "HTTPRoute",
			parents(a, entry("name: a", "Accepted=True@1", "PartiallyInvalid=True:UnsupportedValue@2")),
			Failed, "PartiallyInvalid"},
		{"in conflict", "BackendTLSPolicy", "status: {ancestors: [{" + conds("Accepted=False:Conflicted@2") + "}]}",
			Progressing, "Conflicted"},
	})
}
