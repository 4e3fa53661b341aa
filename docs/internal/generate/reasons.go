package main

import (
	"bytes"
	"fmt"

	"github.com/nave-gitops/nave/api/reasons"
)

// reasonReference gives the advice that the command line and the web view give.
func reasonReference() ([]byte, error) {
	b := &bytes.Buffer{}
	for _, kind := range []reasons.Kind{reasons.GitSource, reasons.OCISource, reasons.SyncSet, reasons.SpokeCluster, reasons.ClusterImport, reasons.Notifier, reasons.Sync} {
		fmt.Fprintf(b, "\n## Reasons of a %s\n\n", kind)
		header(b, "Reason", "Cause", "Next step")
		for _, advice := range reasons.AdviceFor(kind) {
			reason := code(advice.Reason)
			if kind == reasons.Sync && reasons.Of(advice.Reason).Final {
				reason += " (stalls)"
			}
			row(b, reason, advice.Cause, advice.Next)
		}
	}
	return b.Bytes(), nil
}
