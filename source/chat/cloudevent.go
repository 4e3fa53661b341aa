package chat

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// cloudEvent is a CloudEvent of version 1.0, in the structured mode.
type cloudEvent struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject,omitempty"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            Message   `json:"data"`
}

func cloudEventOf(m Message) cloudEvent {
	return cloudEvent{
		SpecVersion: "1.0", ID: m.ID, Source: "/nave/" + m.Hub + "/" + m.Namespace, Subject: m.Sync,
		Type: "dev.nave.sync." + strings.ToLower(string(m.Event)), Time: m.Time.UTC(), DataContentType: "application/json", Data: m,
	}
}

// signer takes a key in the form of Standard Webhooks, or else any text.
func signer(token string) (*standardwebhooks.Webhook, error) {
	if !strings.HasPrefix(token, "whsec_") {
		return standardwebhooks.NewWebhookRaw([]byte(token))
	}
	webhook, err := standardwebhooks.NewWebhook(token)
	if err != nil {
		return nil, errors.New("the Secret's token begins with whsec_, and the rest is not base64")
	}
	return webhook, nil
}

// sign covers the time of sending, so that a receiver can refuse a replay.
func sign(header http.Header, webhook *standardwebhooks.Webhook, id string, body []byte) error {
	now := time.Now()
	signature, err := webhook.Sign(id, now, body)
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}
