package chat

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// maxSlackText is the limit of a section.
const maxSlackText = 3000

type slackMessage struct {
	Channel string `json:"channel,omitempty"`
	// Text is what a phone's notification shows.
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Emoji is for plain text, and Verbatim for markup. They keep Slack from finding anything in it.
	Emoji    *bool `json:"emoji,omitempty"`
	Verbatim bool  `json:"verbatim,omitempty"`
}

// slackEscaper covers all that can start a mention or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackBody(m Message, channel string) slackMessage {
	title := slackEscaper.Replace(m.Title)
	blocks := []slackBlock{{"section", slackText{Type: "mrkdwn", Text: "*" + title + "*", Verbatim: true}}}
	for _, f := range m.facts() {
		text := slackEscaper.Replace(f.label + ": " + f.text)
		text = strings.ToValidUTF8(text[:min(len(text), maxSlackText)], "")
		blocks = append(blocks, slackBlock{"section", slackText{Type: "plain_text", Text: text, Emoji: new(false)}})
	}
	// A button would need an app that takes its clicks.
	if m.Link != "" {
		blocks = append(blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: "<" + slackEscaper.Replace(m.Link) + "|" + linkText + ">", Verbatim: true}})
	}
	return slackMessage{Channel: channel, Text: title, Blocks: blocks}
}

// slackCode matches the codes with which Slack says what is wrong, and nothing that could be a secret.
var slackCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){1,6}$`)

// slackRefusal reads an answer. A webhook gives its code as text, and the API in JSON and with the status 200.
func slackRefusal(body io.Reader) error {
	text, _ := io.ReadAll(body) // The status has said what matters.
	answer := struct {
		OK    *bool  `json:"ok"`
		Error string `json:"error"`
	}{Error: string(text)}
	refused := json.Unmarshal(text, &answer) == nil && answer.OK != nil && !*answer.OK
	switch {
	case slackCode.MatchString(answer.Error):
		return httpclient.Permanentf("it says %s", answer.Error)
	case refused:
		return httpclient.Permanentf("it has refused the message")
	}
	return nil
}
