package agentproto

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// An Invitation is what the hub keeps of a join token.
type Invitation struct {
	digest  string
	Expires time.Time
}

// Invite makes a join token.
func Invite(expires time.Time) (token string, _ Invitation) {
	token = rand.Text()
	return token, Invitation{TokenDigest(token), expires.UTC().Truncate(time.Second)}
}

// TokenDigest names a join token without giving it away.
func TokenDigest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// InvitationOf returns that of a SpokeCluster, if it has one.
func InvitationOf(cluster *v1alpha1.SpokeCluster) (_ Invitation, ok bool) {
	sum, end, _ := strings.Cut(cluster.Annotations[v1alpha1.JoinTokenAnnotation], " ")
	expires, err := time.Parse(time.RFC3339, end)
	return Invitation{sum, expires}, err == nil && cluster.Spec.Agent != nil
}

// String returns the value of v1alpha1.JoinTokenAnnotation.
func (i Invitation) String() string { return i.digest + " " + i.Expires.Format(time.RFC3339) }

// IsFor reports whether it was made with a token, whether or not that has expired.
func (i Invitation) IsFor(token string) bool {
	return subtle.ConstantTimeCompare([]byte(i.digest), []byte(TokenDigest(token))) == 1
}
