package agent

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/apply/secretstore"
)

// The keys of agentproto.KeysSecret, in its format 1.
const (
	keysKey = "keys"
	// tokenKey holds a digest of the join token that the keys were made for.
	tokenKey = "token-digest"
)

const requestTimeout = 20 * time.Second

// An identity is what an agent shows the gateway.
type identity struct {
	settings agentproto.Settings
	keys     *agentproto.Keys
}

type identityStore struct {
	secrets typedcorev1.SecretInterface
}

// load reads the settings and the keys. It makes keys if there are none or, if the hub has refused them, for each new join token.
// An old token that is applied again thus costs no keys that work. Keys are stored before they are used, so a restart loses none.
func (s identityStore) load(ctx context.Context, refused bool) (id identity, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	given, err := s.secrets.Get(ctx, agentproto.SettingsSecret, metav1.GetOptions{})
	if err == nil {
		id.settings, err = agentproto.SettingsIn(given.Data)
	}
	if err != nil {
		return id, fmt.Errorf("the Secret %s/%s, which `nave join --agent` makes: %w", secretstore.Namespace, agentproto.SettingsSecret, err)
	}
	stored, err := s.secrets.Get(ctx, agentproto.KeysSecret, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil {
		return id, fmt.Errorf("reading the agent's keys: %w", err)
	}
	exists, token := err == nil, agentproto.TokenDigest(id.settings.Token)
	if exists {
		id.keys, err = agentproto.ParseKeys(string(stored.Data[keysKey]))
		if err == nil && (!refused || id.settings.Token == "" || string(stored.Data[tokenKey]) == token) {
			return id, nil
		}
	}
	if id.keys, err = agentproto.NewKeys(); err != nil {
		return id, err
	}
	data := map[string][]byte{keysKey: []byte(id.keys.Text()), tokenKey: []byte(token)}
	if exists {
		stored.Data = data
		_, err = s.secrets.Update(ctx, stored, metav1.UpdateOptions{})
	} else {
		_, err = s.secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: agentproto.KeysSecret}, Data: data}, metav1.CreateOptions{})
	}
	if err != nil {
		return id, fmt.Errorf("storing the agent's keys: %w", err)
	}
	return id, nil
}
