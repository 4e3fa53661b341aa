package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/controllers"
)

func newAgentCommand() *cobra.Command {
	var opts controllers.Options
	loader := clientcmd.NewDefaultClientConfigLoadingRules()
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run the agent on a cluster that the hub cannot dial",
		Long: `Deliver to the cluster that this runs in, or the one that --kubeconfig or
KUBECONFIG names, on orders that it fetches from the hub's gateway. "nave join
--agent" installs it, with the Secret nave-system/nave-agent that says where to
dial. It logs JSON lines to standard error.`,
		Example: "  nave agent --kubeconfig shop-17.yaml",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			settleMetrics(cmd.Flags(), &opts)
			if err := checkReplicaOptions(opts); err != nil {
				return err
			}
			spoke, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loader, nil).ClientConfig()
			if err != nil {
				return fmt.Errorf("cannot find the cluster; name its kubeconfig with --kubeconfig: %w", err)
			}
			prepareProcess(cmd, &opts)
			return controllers.RunAgent(cmd.Context(), spoke, opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&loader.ExplicitPath, "kubeconfig", "", "the cluster's kubeconfig")
	addReplicaFlags(flags, &opts)
	addBindFlags(flags, &opts)
	addDeliveryFlags(flags, &opts)
	return cmd
}
