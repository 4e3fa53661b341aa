---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: gitsources.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: GitSource
    listKind: GitSourceList
    plural: gitsources
    singular: gitsource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          GitSource is a Git repository and the ref to follow in it. All Syncs that
          name it share one fetch.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: GitSourceSpec says what to fetch.
            properties:
              commitStatus:
                description: |-
                  CommitStatus reports each Sync's progress on the commit.

                  Each Sync gets a line named `nave/NAMESPACE/SYNC`, or `nave/HUB/NAMESPACE/SYNC` on a hub with a name of its own.
                  It has counts and a reason, and names no cluster or object. It is pending for as long as the Sync delivers or
                  waits, succeeds when the Sync is Ready, and fails when the Sync is Stalled or rolled back, or has a failed
                  cluster and none that waits. It ends as an error (on GitLab, canceled) if the Sync moves on first. On GitLab it
                  counts toward the commit's pipeline.

                  The token needs write access to commit statuses on GitHub, or `repo:status`. On GitLab it needs the scope `api`
                  and a role that may run pipelines on the branch. The source's proxy and `ca.crt` apply. Delivery never waits for
                  a status. A failure gives the Event CommitStatusFailed and is retried with backoff, or when the provider says.
                properties:
                  apiURL:
                    description: |-
                      APIURL is the root of the provider's API, such as https://example.com/api/v3.
                      Without it, it follows from the source's URL.

                      That is `api.github.com` or `api.NAME.ghe.com` for GitHub's own hosts, `/api/v3` on another GitHub, `/api/v4`
                      on GitLab and `/api/v1` on Gitea, unless a GitHub App's `githubAppBaseURL` says otherwise. Set it for a server
                      that is installed under a path.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an https:// or http:// URL without a user or
                        a query
                      rule: self.matches('^https?://[^\\s/@?#]+(/[^\\s?#]*)?$')
                  provider:
                    description: Provider is the kind of server.
                    enum:
                    - github
                    - gitlab
                    - gitea
                    type: string
                  secretRef:
                    description: |-
                      SecretRef names a Secret with the key token, or with the keys of a GitSource's
                      Secret. Without it the source's own serve, but only on the source's host.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                type: object
              interval:
                default: 1m
                description: |-
                  Interval is the time between polls.

                  A poll lists the refs. Nave downloads only when the commit has changed, and then without history.
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s
                  rule: duration(self) >= duration('1s')
              proxySecretRef:
                description: |-
                  ProxySecretRef names a Secret with the address of an HTTP or SOCKS5 proxy,
                  and optionally its username and password.

                  The key `address` holds an `http://`, `https://` or `socks5://` URL. All of the source's connections go through
                  that proxy, SSH by a CONNECT tunnel. `ca.crt` also vouches for an HTTPS proxy, except for SSH. Without this
                  field, HTTP and HTTPS follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` in the controller's environment.
                  Kubernetes' client reads those too, so list the clusters' API servers in `NO_PROXY`.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              ref:
                description: |-
                  Ref is what to follow. Without it, Nave follows the remote's HEAD.

                  Set at most one field. A force push or a moved tag is followed like any other change. A range counts tags of the
                  form `1.2.3` or `v1.2.3`, and pre-releases only if it names one, as `>=1.0.0-0` does. If the server will not
                  send a pinned commit alone, Nave searches the history for it; `uploadpack.allowReachableSHA1InWant` on the
                  server avoids that.
                properties:
                  branch:
                    description: Branch follows the tip of a branch.
                    minLength: 1
                    type: string
                  commit:
                    description: Commit pins a full commit hash.
                    pattern: ^[0-9a-fA-F]{40}$
                    type: string
                  semver:
                    description: SemVer follows the highest tag in a range, such as
                      ">=1.2 <2".
                    minLength: 1
                    type: string
                  tag:
                    description: Tag follows a tag, also when it moves.
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of branch, tag, semver and commit
                  rule: '[has(self.branch), has(self.tag), has(self.semver), has(self.commit)].filter(x,
                    x).size() == 1'
              secretRef:
                description: |-
                  SecretRef names a Secret with credentials: username and password,
                  bearerToken or a GitHub App, and ca.crt, tls.crt and tls.key for HTTP(S);
                  identity and known_hosts for SSH.

                  The keys are those that Flux uses. A Secret with none of the keys for the URL's scheme is an error.

                  - `username` and `password`: basic authentication. Most hosts take an access token as the password.
                  - `bearerToken`: a token for the Authorization header, in place of a password.
                  - `ca.crt`, or else `caFile`: PEM authorities to trust besides the system's.
                  - `tls.crt` and `tls.key`: a PEM client certificate and its unencrypted key.
                  - `plainHTTP`: "true" lets credentials travel unencrypted. Without it, they go over HTTP only to loopback.
                  - `known_hosts`: required for SSH. Hashed names and `@cert-authority` work. For a port other than 22, the entry
                    reads `[example.com]:2222`.
                  - `identity`: an SSH private key. `password` is its passphrase or, without a key, the user's password. The user
                    is the URL's, else `username`, else `git`.
                  - `githubAppID`, `githubAppPrivateKey`, and `githubAppInstallationID` or `githubAppInstallationOwner`: a GitHub
                    App that may read the repository's contents. For GitHub Enterprise Server, add `githubAppBaseURL`, as in
                    `https://HOST/api/v3`. The App's tokens stay in memory, and Nave renews them.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              submodules:
                description: |-
                  Submodules fetches submodules too. Only those on the repository's own host
                  are sent its credentials.

                  Each is fetched at the commit that its parent pins, and one that fails fails the whole fetch. One with `update =
                  none` is left out. An SSH URL on the host of an HTTPS source is fetched over HTTPS. Another host needs
                  `--allow-remote-host`, and HTTP or HTTPS. Whoever can push can make Nave read any repository that the
                  credentials open on their own host.
                type: boolean
              suspend:
                description: Suspend stops fetching. What was delivered keeps being
                  enforced.
                type: boolean
              url:
                description: |-
                  URL is an https, http, ssh or scp-style (user@host:path) address.

                  It may hold a user name, but no password and no query. Redirects are followed, except from HTTPS to HTTP.
                  Credentials do not follow one to another host or port, other than from port 80 to HTTPS on the same host.
                  `git://`, `file://`, dumb HTTP and SHA-256 repositories are not supported, and no Git or SSH configuration is
                  read.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an https://, http://, ssh:// or user@host:path
                    address
                  rule: self.matches('^((https?|ssh)://[^\\s/]+(/.*)?|[^\\s/:@]+@[^\\s/]+:.+)$')
                - message: must not hold a password; put it in the Secret that secretRef
                    names
                  rule: '!self.matches(''^[a-z]+://[^/@]*:[^/]*@'')'
              verify:
                description: |-
                  Verify delivers only what a trusted key has signed.

                  Every public key in the Secret is trusted: OpenPGP keys, armored or binary, and SSH keys in the form of
                  `authorized_keys` or `allowed_signers`, certificate authorities included. A damaged or private key, or an
                  unknown SSH option, is an error. Keys are judged as of each poll, not as of the signature's date. To revoke one,
                  remove it, or add its OpenPGP revocation; SSH revocation lists are not read, so do not put one in the Secret.
                  SSH signatures must be for the namespace `git`. SHA-1 and X.509 signatures are refused, as are OpenPGP
                  signatures dated more than five minutes ahead. A tag's signature counts only under the name that was signed.

                  A commit that does not verify is never rendered, and the last one that did stays in force. A release that was
                  already made is not taken back when its key is removed.

                  A signature covers the commit's tree and its submodules. It does not cover earlier commits, the branch, the
                  author, or remote charts and bases: whoever can push can point the branch at any commit that a trusted key has
                  signed. Trusting a host's own key trusts all who can merge there.
                properties:
                  require:
                    description: |-
                      Require says what must be signed: Commit, Tag or CommitAndTag. Without it,
                      a signature on either the commit or the followed tag will do.
                    enum:
                    - Commit
                    - Tag
                    - CommitAndTag
                    type: string
                  secretRef:
                    description: SecretRef names a Secret whose values are OpenPGP
                      or SSH public keys.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              webhookSecretRef:
                description: |-
                  WebhookSecretRef names a Secret whose key token authenticates push
                  webhooks. Without it, the source is only polled.

                  One URL serves all sources, whatever its path. A source is fetched if it has the payload's repository, its own
                  token verifies the request, and it follows a ref that was pushed. URLs match by host and path. GitHub, GitLab,
                  Gitea, Forgejo and Bitbucket (Cloud and Data Center) are understood; give them the token as the webhook's
                  secret. On GitLab, a token of the form `whsec_...` may be a signing token. Any other sender posts `{"url":
                  "...", "ref": "refs/heads/main"}`, where ref is optional, with the header `X-Signature: sha256=HEX`, an HMAC of
                  the body. So does one that knows the server by another name than the source.

                  The answer is 202 if a fetch is requested, 200 if there is nothing to do, 400 or 405 for a malformed request,
                  413 or 503 for too large a payload, and 401 for a wrong signature or an unknown repository. The last two look
                  alike, and the log line "Refused a webhook" has the cause. GitLab disables a group's webhook that keeps getting
                  401, so add it to each project there. A payload decides only when to fetch, so a replayed one is harmless.
                  A GET or a HEAD of `/` gets 200, for a load balancer's health check.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - url
            type: object
            x-kubernetes-validations:
            - message: verify.require asks for a signed tag, so set ref.tag or ref.semver
              rule: '!has(self.verify) || !has(self.verify.require) || self.verify.require
                == ''Commit'' || has(self.ref) && (has(self.ref.tag) || has(self.ref.semver))'
          status:
            default:
              observedGeneration: -1
            description: SourceStatus says what was fetched.
            properties:
              conditions:
                description: Conditions say how things stand, and why.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiry:
                description: Expiry says when the credentials in the Secret run out.
                properties:
                  certificateAuthority:
                    description: CertificateAuthority is the end of the last of the
                      trusted authorities.
                    format: date-time
                    type: string
                  clientCertificate:
                    description: ClientCertificate is the end of the client certificate.
                    format: date-time
                    type: string
                  token:
                    description: Token is the end of the bearer token, if that is
                      a JWT.
                    format: date-time
                    type: string
                  tokenLife:
                    description: TokenLife is how long that token was granted for,
                      if it says so.
                    type: string
                type: object
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  nave.dev/reconcile-requested-at that Nave has acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              previousRevisions:
                description: PreviousRevisions are the last ten revisions before it,
                  newest first.
                items:
                  type: string
                type: array
              revision:
                description: |-
                  Revision is the hash of the last commit accepted, or the digest of the last artifact. It stays when a
                  fetch or a verification fails.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
