package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GitSource is a Git repository and the ref to follow in it. All Syncs that
// name it share one fetch.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Revision,type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type GitSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GitSourceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SourceStatus `json:"status,omitzero"`
}

// GitSourceSpec says what to fetch.
// +kubebuilder:validation:XValidation:rule="!has(self.verify) || !has(self.verify.require) || self.verify.require == 'Commit' || has(self.ref) && (has(self.ref.tag) || has(self.ref.semver))",message="verify.require asks for a signed tag, so set ref.tag or ref.semver"
type GitSourceSpec struct {
	// URL is an https, http, ssh or scp-style (user@host:path) address.
	//
	// It may hold a user name, but no password and no query. Redirects are followed, except from HTTPS to HTTP.
	// Credentials do not follow one to another host or port, other than from port 80 to HTTPS on the same host.
	// `git://`, `file://`, dumb HTTP and SHA-256 repositories are not supported, and no Git or SSH configuration is
	// read.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches('^((https?|ssh)://[^\\s/]+(/.*)?|[^\\s/:@]+@[^\\s/]+:.+)$')`,message="must be an https://, http://, ssh:// or user@host:path address"
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^[a-z]+://[^/@]*:[^/]*@')`,message="must not hold a password; put it in the Secret that secretRef names"
	URL string `json:"url"`
	// Ref is what to follow. Without it, Nave follows the remote's HEAD.
	//
	// Set at most one field. A force push or a moved tag is followed like any other change. A range counts tags of the
	// form `1.2.3` or `v1.2.3`, and pre-releases only if it names one, as `>=1.0.0-0` does. If the server will not
	// send a pinned commit alone, Nave searches the history for it; `uploadpack.allowReachableSHA1InWant` on the
	// server avoids that.
	// +optional
	Ref *GitRef `json:"ref,omitempty"`
	// Interval is the time between polls.
	//
	// A poll lists the refs. Nave downloads only when the commit has changed, and then without history.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// SecretRef names a Secret with credentials: username and password,
	// bearerToken or a GitHub App, and ca.crt, tls.crt and tls.key for HTTP(S);
	// identity and known_hosts for SSH.
	//
	// The keys are those that Flux uses. A Secret with none of the keys for the URL's scheme is an error.
	//
	// - `username` and `password`: basic authentication. Most hosts take an access token as the password.
	// - `bearerToken`: a token for the Authorization header, in place of a password.
	// - `ca.crt`, or else `caFile`: PEM authorities to trust besides the system's.
	// - `tls.crt` and `tls.key`: a PEM client certificate and its unencrypted key.
	// - `plainHTTP`: "true" lets credentials travel unencrypted. Without it, they go over HTTP only to loopback.
	// - `known_hosts`: required for SSH. Hashed names and `@cert-authority` work. For a port other than 22, the entry
	//   reads `[example.com]:2222`.
	// - `identity`: an SSH private key. `password` is its passphrase or, without a key, the user's password. The user
	//   is the URL's, else `username`, else `git`.
	// - `githubAppID`, `githubAppPrivateKey`, and `githubAppInstallationID` or `githubAppInstallationOwner`: a GitHub
	//   App that may read the repository's contents. For GitHub Enterprise Server, add `githubAppBaseURL`, as in
	//   `https://HOST/api/v3`. The App's tokens stay in memory, and Nave renews them.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
	// ProxySecretRef names a Secret with the address of an HTTP or SOCKS5 proxy,
	// and optionally its username and password.
	//
	// The key `address` holds an `http://`, `https://` or `socks5://` URL. All of the source's connections go through
	// that proxy, SSH by a CONNECT tunnel. `ca.crt` also vouches for an HTTPS proxy, except for SSH. Without this
	// field, HTTP and HTTPS follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` in the controller's environment.
	// Kubernetes' client reads those too, so list the clusters' API servers in `NO_PROXY`.
	// +optional
	ProxySecretRef *LocalRef `json:"proxySecretRef,omitempty"`
	// Verify delivers only what a trusted key has signed.
	//
	// Every public key in the Secret is trusted: OpenPGP keys, armored or binary, and SSH keys in the form of
	// `authorized_keys` or `allowed_signers`, certificate authorities included. A damaged or private key, or an
	// unknown SSH option, is an error. Keys are judged as of each poll, not as of the signature's date. To revoke one,
	// remove it, or add its OpenPGP revocation; SSH revocation lists are not read, so do not put one in the Secret.
	// SSH signatures must be for the namespace `git`. SHA-1 and X.509 signatures are refused, as are OpenPGP
	// signatures dated more than five minutes ahead. A tag's signature counts only under the name that was signed.
	//
	// A commit that does not verify is never rendered, and the last one that did stays in force. A release that was
	// already made is not taken back when its key is removed.
	//
	// A signature covers the commit's tree and its submodules. It does not cover earlier commits, the branch, the
	// author, or remote charts and bases: whoever can push can point the branch at any commit that a trusted key has
	// signed. Trusting a host's own key trusts all who can merge there.
	// +optional
	Verify *Verification `json:"verify,omitempty"`
	// WebhookSecretRef names a Secret whose key token authenticates push
	// webhooks. Without it, the source is only polled.
	//
	// One URL serves all sources, whatever its path. A source is fetched if it has the payload's repository, its own
	// token verifies the request, and it follows a ref that was pushed. URLs match by host and path. GitHub, GitLab,
	// Gitea, Forgejo and Bitbucket (Cloud and Data Center) are understood; give them the token as the webhook's
	// secret. On GitLab, a token of the form `whsec_...` may be a signing token. Any other sender posts `{"url":
	// "...", "ref": "refs/heads/main"}`, where ref is optional, with the header `X-Signature: sha256=HEX`, an HMAC of
	// the body. So does one that knows the server by another name than the source.
	//
	// The answer is 202 if a fetch is requested, 200 if there is nothing to do, 400 or 405 for a malformed request,
	// 413 or 503 for too large a payload, and 401 for a wrong signature or an unknown repository. The last two look
	// alike, and the log line "Refused a webhook" has the cause. GitLab disables a group's webhook that keeps getting
	// 401, so add it to each project there. A payload decides only when to fetch, so a replayed one is harmless.
	// A GET or a HEAD of `/` gets 200, for a load balancer's health check.
	// +optional
	WebhookSecretRef *LocalRef `json:"webhookSecretRef,omitempty"`
	// CommitStatus reports each Sync's progress on the commit.
	//
	// Each Sync gets a line named `nave/NAMESPACE/SYNC`, or `nave/HUB/NAMESPACE/SYNC` on a hub with a name of its own.
	// It has counts and a reason, and names no cluster or object. It is pending for as long as the Sync delivers or
	// waits, succeeds when the Sync is Ready, and fails when the Sync is Stalled or rolled back, or has a failed
	// cluster and none that waits. It ends as an error (on GitLab, canceled) if the Sync moves on first. On GitLab it
	// counts toward the commit's pipeline.
	//
	// The token needs write access to commit statuses on GitHub, or `repo:status`. On GitLab it needs the scope `api`
	// and a role that may run pipelines on the branch. The source's proxy and `ca.crt` apply. Delivery never waits for
	// a status. A failure gives the Event CommitStatusFailed and is retried with backoff, or when the provider says.
	// +optional
	CommitStatus *CommitStatus `json:"commitStatus,omitempty"`
	// Submodules fetches submodules too. Only those on the repository's own host
	// are sent its credentials.
	//
	// Each is fetched at the commit that its parent pins, and one that fails fails the whole fetch. One with `update =
	// none` is left out. An SSH URL on the host of an HTTPS source is fetched over HTTPS. Another host needs
	// `--allow-remote-host`, and HTTP or HTTPS. Whoever can push can make Nave read any repository that the
	// credentials open on their own host.
	// +optional
	Submodules bool `json:"submodules,omitempty"`
	// Suspend stops fetching. What was delivered keeps being enforced.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// GitRef selects a commit.
// +kubebuilder:validation:XValidation:rule="[has(self.branch), has(self.tag), has(self.semver), has(self.commit)].filter(x, x).size() == 1",message="set exactly one of branch, tag, semver and commit"
type GitRef struct {
	// Branch follows the tip of a branch.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Branch string `json:"branch,omitempty"`
	// Tag follows a tag, also when it moves.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Tag string `json:"tag,omitempty"`
	// SemVer follows the highest tag in a range, such as ">=1.2 <2".
	// +kubebuilder:validation:MinLength=1
	// +optional
	SemVer string `json:"semver,omitempty"`
	// Commit pins a full commit hash.
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{40}$`
	// +optional
	Commit string `json:"commit,omitempty"`
}

// GitSourceList is a list of GitSources.
// +kubebuilder:object:root=true
type GitSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GitSource `json:"items"`
}
