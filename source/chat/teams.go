package chat

import "strings"

type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Type    string       `json:"type"`
	Version string       `json:"version"`
	Body    []richText   `json:"body"`
	Actions []cardAction `json:"actions,omitempty"`
}

// richText is the one element of a card that does not read Markdown. A mention needs an entity beside it, and there is none.
type richText struct {
	Type    string    `json:"type"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitempty"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// cardEscaper disarms the two functions that a card evaluates in any text.
var cardEscaper = strings.NewReplacer("{{DATE(", "{{ DATE(", "{{TIME(", "{{ TIME(")

func teamsBody(m Message) teamsMessage {
	bold := func(text string) textRun { return textRun{Type: "TextRun", Text: text, Weight: "bolder"} }
	card := adaptiveCard{Type: "AdaptiveCard", Version: "1.4", Body: []richText{{"RichTextBlock", []textRun{bold(m.Title)}}}}
	for _, f := range m.facts() {
		card.Body = append(card.Body, richText{"RichTextBlock", []textRun{bold(f.label + ": "), {Type: "TextRun", Text: cardEscaper.Replace(f.text)}}})
	}
	if m.Link != "" {
		card.Actions = []cardAction{{"Action.OpenUrl", linkText, m.Link}}
	}
	return teamsMessage{"message", []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}}
}
