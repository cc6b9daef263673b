package openai

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"strings"
)

// Limits on a conversation.
const (
	maxMessages = 1000
	maxParts    = 100
)

// turn is one message: its texts, and the image_url of each image part.
type turn struct {
	role          string
	texts, images []value
}

// readMessages takes the question from the last message, and the photo from the
// newest that has one. So a chat can go on asking about one photo.
func (r *Request) readMessages(messages value) error {
	if !messages.given() {
		return messages.refuse("missing_required_parameter", "send a user message with an image_url part")
	}
	items, err := messages.list(maxMessages)
	if err != nil {
		return err
	}
	var last turn
	var images []value
	for i, item := range items {
		if last, err = readTurn(item); err != nil {
			return err
		}
		if len(last.images) > 0 {
			images = last.images
		}
		if i == len(items)-1 && last.role != "user" {
			return item.member("role", nil).unsupported("the last message must be the user's; the model cannot go on from a reply")
		}
	}
	switch {
	case len(images) == 0:
		return messages.unsupported("there is no image_url part, and this model answers only questions about a photo")
	case len(images) > 1:
		return images[1].unsupported("the model looks at one photo; send one in a message")
	}
	r.Question, err = last.text()
	return cmp.Or(err, r.readImage(images[0]))
}

func readTurn(message value) (t turn, err error) {
	role, err := message.peek("role")
	if err == nil {
		t.role, err = role.text()
	}
	if err != nil {
		return t, err
	}
	switch t.role {
	case "assistant": // clients send a reply back with all its fields
		return t, nil
	case "user", "system", "developer":
	default:
		return t, role.unsupported("%.40q is not user or assistant", t.role)
	}
	fields, err := message.object("role", "content", "name")
	if err == nil {
		err = t.readContent(fields["content"])
	}
	if err != nil || t.role == "user" {
		return t, err
	}
	if text, err := t.text(); err != nil || text != "" || len(t.images) > 0 {
		return t, role.unsupported("the model follows no instructions, so it takes no %s message; leave it out or empty", t.role)
	}
	return t, nil
}

func (t *turn) readContent(content value) error {
	if content.raw.Kind() == '"' {
		t.texts = []value{content}
		return nil
	}
	if content.raw.Kind() != '[' {
		return content.refuse("invalid_type", "it must be a string or a list of parts")
	}
	parts, err := content.list(maxParts)
	for _, part := range parts {
		err = cmp.Or(err, t.readPart(part))
	}
	return err
}

func (t *turn) readPart(part value) error {
	field, err := part.peek("type")
	if err != nil {
		return err
	}
	kind, _ := field.text()
	if kind != "text" && kind != "image_url" {
		return field.unsupported("%.40q is not text or image_url", kind)
	}
	fields, err := part.object("type", kind)
	switch {
	case err != nil:
		return err
	case !fields[kind].given():
		return fields[kind].refuse("missing_required_parameter", "a part of this type needs it")
	case kind == "text":
		t.texts = append(t.texts, fields[kind])
	default:
		t.images = append(t.images, fields[kind])
	}
	return nil
}

func (t turn) text() (string, error) {
	texts := make([]string, len(t.texts))
	for i, v := range t.texts {
		var err error
		if texts[i], err = v.text(); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n")), nil
}

func (r *Request) readImage(image value) error {
	fields, err := image.object("url", "detail")
	if err != nil {
		return err
	}
	url := fields["url"]
	r.ImageParam = url.path
	if r.Image, err = jsontext.AppendUnquote(nil, url.raw); err != nil {
		return url.refuse("invalid_type", "it must be a string")
	}
	if header, _, _ := bytes.Cut(r.Image, []byte(",")); !bytes.HasPrefix(header, []byte("data:")) || !bytes.HasSuffix(header, []byte(";base64")) {
		return url.unsupported("the server fetches no URL; send the photo as data:image/jpeg;base64,...")
	}
	return fields["detail"].oneOf([]any{"auto", "low"}, "the model sees every photo at one low resolution; use auto or low")
}
