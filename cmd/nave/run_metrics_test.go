package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/nave-gitops/nave/controllers"
)

func TestMetricsThatOtherPodsCanReachAreSecureByDefault(t *testing.T) {
	for args, want := range map[string]bool{
		"":                                                       true,
		"--metrics-bind-address=:8080":                           true,
		"--metrics-bind-address=0.0.0.0:8080":                    true,
		"--metrics-bind-address=[::]:8080":                       true,
		"--metrics-bind-address=127.0.0.1:8080":                  false,
		"--metrics-bind-address=localhost:8080":                  false,
		"--metrics-secure=false":                                 false,
		"--metrics-bind-address=[::1]:8080 --metrics-secure":     true,
		"--metrics-bind-address=[::1]:8080 --metrics-cert-dir=a": true,
	} {
		var opts controllers.Options
		flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
		addBindFlags(flags, &opts)
		must(t, flags.Parse(strings.Fields(args)))
		settleMetrics(flags, &opts)
		if opts.SecureMetrics != want {
			t.Errorf("with %q, secure is %t, want %t", args, opts.SecureMetrics, want)
		}
	}
}
