package main

import (
	"net/url"

	"github.com/spf13/pflag"

	"github.com/nave-gitops/nave/controllers"
	"github.com/nave-gitops/nave/source/egress"
)

// settleMetrics turns the default of --metrics-secure off for an address on loopback, where no other Pod
// can connect. A certificate shows that TLS is wanted there too.
func settleMetrics(flags *pflag.FlagSet, opts *controllers.Options) {
	if flags.Changed("metrics-secure") || opts.MetricsCertDir != "" {
		return
	}
	address, _ := egress.EndpointOf(&url.URL{Host: opts.MetricsAddress}) // A malformed host is not loopback.
	opts.SecureMetrics = !address.Loopback()
}
