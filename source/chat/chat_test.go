package chat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
)

const hostile = "<!channel> <@U1> <https://example.com|x> @here *b* [a](b) <at>all</at> {{DATE(2026-01-01T00:00:00Z)}}"

var failure = Message{
	ID: "abc", Time: time.Unix(0, 0), Event: v1alpha1.EventFailed, Title: "team/shop has failed", Hub: "default", Namespace: "team", Sync: "shop",
	Commit: v1alpha1.HistoryCommit{Revision: "0123456789", Subject: hostile, Author: hostile}, Clusters: []string{"eu-1"}, ClusterCount: 500,
	Reason: "Unhealthy", Message: hostile + strings.Repeat("&", 900), Command: "nave status shop", Link: "https://nave.example.com/syncs/team/shop",
}

// send returns what a receiver got, after it has answered as the handler does.
func send(t *testing.T, form v1alpha1.NotifierType, token string, answer http.HandlerFunc) (header http.Header, body []byte, _ error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
		answer(w, r)
	}))
	receiver, err := new(Client).Receiver(form, map[string][]byte{"address": []byte(server.URL + "/hunter2\n"), "token": []byte(token)}, nil)
	if err == nil {
		err = receiver.Send(t.Context(), failure)
	}
	server.Close()
	return header, body, err
}

func take(http.ResponseWriter, *http.Request) {}

func TestSlackGetsForeignTextOnlyAsEscapedPlainText(t *testing.T) {
	_, body, err := send(t, v1alpha1.NotifySlack, "", take)
	var got slackMessage
	if err := errors.Join(err, json.Unmarshal(body, &got)); err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, block := range got.Blocks {
		text := block.Text.Text
		all = append(all, text)
		if len(text) > maxSlackText || strings.Contains(text, "channel") && (block.Text.Type != "plain_text" || strings.ContainsAny(text, "<>")) {
			t.Errorf("a block is %+v", block)
		}
	}
	for _, want := range []string{"*team/shop has failed*", "Commit: 0123456 &lt;!channel&gt;", "Author: ", "Cause: ", "eu-1 and 499 more", "Run: nave status", "<" + failure.Link + "|"} {
		if !strings.Contains(strings.Join(all, "\n"), want) {
			t.Errorf("%q lacks %q", all, want)
		}
	}
	if got.Text != failure.Title {
		t.Errorf("the notification says %q", got.Text)
	}
}

func TestTeamsGetsACardWithoutMarkdownOrMentions(t *testing.T) {
	_, body, err := send(t, v1alpha1.NotifyTeams, "", take)
	var got teamsMessage
	if err := errors.Join(err, json.Unmarshal(body, &got)); err != nil {
		t.Fatal(err)
	}
	card := got.Attachments[0].Content
	if card.Type != "AdaptiveCard" || card.Actions[0].URL != failure.Link || !strings.Contains(card.Body[1].Inlines[1].Text, "*b* [a](b) <at>all</at>") {
		t.Errorf("the card is %+v", card)
	}
	for _, unwanted := range []string{`"TextBlock"`, `"FactSet"`, "entities", "{{DATE"} {
		if strings.Contains(string(body), unwanted) || len(body) > 28_000 {
			t.Errorf("%d bytes, with %s: %s", len(body), unwanted, body)
		}
	}
}

func TestAWebhookGetsASignedCloudEvent(t *testing.T) {
	for _, token := range []string{"hunter2", "hunter2\r\n", "whsec_" + base64.StdEncoding.EncodeToString([]byte("hunter2"))} {
		header, body, err := send(t, v1alpha1.NotifyWebhook, token, take)
		var got cloudEvent
		if err := errors.Join(err, json.Unmarshal(body, &got)); err != nil {
			t.Fatal(err)
		}
		mac := hmac.New(sha256.New, []byte("hunter2"))
		mac.Write([]byte("abc." + header.Get("Webhook-Timestamp") + "." + string(body)))
		if header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || header.Get("Authorization") != "" ||
			!strings.HasPrefix(header.Get("Content-Type"), "application/cloudevents+json") {
			t.Errorf("with %q, the headers are %v", token, header)
		}
		if got.SpecVersion != "1.0" || got.ID != "abc" || got.Type != "dev.nave.sync.failed" || got.Source != "/nave/default/team" || got.Data.Commit != failure.Commit {
			t.Errorf("the event is %s", body)
		}
	}
}

func TestARefusalSaysWhenToTryAgainAndKeepsTheAddressSecret(t *testing.T) {
	for _, c := range []struct {
		code             int
		retryAfter, body string
		permanent        bool
		pause            time.Duration
		says             string
	}{
		{429, "7", "rate_limited", false, 7 * time.Second, "HTTP 429"},
		{503, "", "hunter2", false, 0, "HTTP 503"},
		{410, "", "channel_is_archived", true, 0, "it says channel_is_archived"},
		{200, "", `{"ok": false, "error": "not_in_channel"}`, true, 0, "it says not_in_channel"},
		{302, "", "", true, 0, "HTTP 302"},
	} {
		_, _, err := send(t, v1alpha1.NotifySlack, "", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.Header().Set("Location", "/hunter2")
			w.WriteHeader(c.code)
			_, _ = io.WriteString(w, c.body)
		})
		e, _ := errors.AsType[*Error](err)
		if e == nil || e.Permanent != c.permanent || e.RetryAfter != c.pause || !strings.Contains(e.Error(), c.says) || strings.Contains(e.Error(), "hunter2") {
			t.Errorf("%+v: got %v, %#v", c, err, e)
		}
	}
}

func TestASecretThatCannotServeIsNamed(t *testing.T) {
	tenant := egress.Policy{{Hosts: []string{"chat.example.com"}, Setting: "the Tenant"}}
	for address, says := range map[string]string{
		"":                                "no key address",
		"chat.example.com/hunter2":        "not an http:// or https:// URL",
		"http://chat.example.com/hunter2": "plainHTTP",
		"https://example.com/hunter2":     "not allowed by the Tenant",
	} {
		_, err := new(Client).Receiver(v1alpha1.NotifySlack, map[string][]byte{"address": []byte(address)}, tenant)
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
