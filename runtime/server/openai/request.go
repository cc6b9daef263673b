// Package openai speaks OpenAI's chat completions: it reads a request into a
// photo and a question, and writes an answer as a completion. It refuses by name
// whatever would call for another reply than the one that it gives.
package openai

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

const maxStops = 4

// Request is a chat that this server can honour.
type Request struct {
	Model string
	// Question is empty if the last message has only a photo.
	Question string
	// Image is a data URL, and ImageParam its place in the request.
	Image      []byte
	ImageParam string
	// Extra is a JSON object of the server's own fields.
	Extra []byte

	stream, streamUsage bool
	// maxWords is 0 for no limit.
	maxWords int
	stops    []string
}

// fixed holds the parameters that have no effect here, with the values that ask for none.
var fixed = map[string]struct {
	allowed []any
	why     string
}{
	"n":                 {[]any{1.0}, "there is one answer; use 1"},
	"temperature":       {[]any{0.0, 1.0}, "answers are not sampled; use 0, or leave it out"},
	"frequency_penalty": {[]any{0.0}, "there are no penalties; use 0"},
	"presence_penalty":  {[]any{0.0}, "there are no penalties; use 0"},
	"logit_bias":        {[]any{map[string]any{}}, "tokens cannot be biased"},
	"logprobs":          {[]any{false}, "there are none; the reply's unirvqa.confidence rates the whole answer"},
	"top_logprobs":      {[]any{0.0}, "there are none; the reply's unirvqa.confidence rates the whole answer"},
	"tools":             {[]any{[]any{}}, "the model calls no tools"},
	"functions":         {[]any{[]any{}}, "the model calls no functions"},
	"tool_choice":       {[]any{"none", "auto"}, "the model calls no tools"},
	"function_call":     {[]any{"none", "auto"}, "the model calls no functions"},
	"response_format":   {[]any{map[string]any{"type": "text"}}, "answers are plain text; the reply's field unirvqa has the evidence as JSON"},
	"modalities":        {[]any{[]any{"text"}}, "answers are text"},
	"reasoning_effort":  {[]any{"none"}, "the model does not reason; leave it out"},
	"service_tier":      {[]any{"auto", "default"}, "there is one tier"},
	"store":             {[]any{false}, "the server stores no completions"},
}

// free holds the parameters that the likeliest answer meets at any value, and
// the labels, which ask for nothing.
var free = []string{"top_p", "seed", "parallel_tool_calls", "user", "safety_identifier", "prompt_cache_key"}

var honoured = []string{"model", "messages", "stream", "stream_options", "max_tokens", "max_completion_tokens", "stop"}

// Parse reads a request's body. The fields that extra names are the server's
// own, and are passed on unread. An error is a problem.
func Parse(body []byte, extra []string) (*Request, error) {
	// Check the syntax once, so that no later step has to explain it.
	root := jsontext.Value(bytes.TrimSpace(body))
	if !root.IsValid() {
		return nil, problem.New(http.StatusBadRequest, "the body is not JSON: %v", json.Unmarshal(root, new(jsontext.Value)))
	}
	if root.Kind() != '{' {
		return nil, problem.New(http.StatusBadRequest, "the body must be a JSON object")
	}
	fixedNames := slices.Sorted(maps.Keys(fixed))
	fields, err := value{raw: root}.object(slices.Concat(honoured, fixedNames, free, extra)...)
	if err != nil {
		return nil, err
	}
	for _, name := range fixedNames {
		if err := fields[name].oneOf(fixed[name].allowed, fixed[name].why); err != nil {
			return nil, err
		}
	}
	r := new(Request)
	if r.Model, err = fields["model"].text(); err == nil && r.Model == "" {
		err = fields["model"].refuse("missing_required_parameter", "name one, such as %q", DefaultModel)
	}
	if err := cmp.Or(err, r.readStream(fields), r.readLimits(fields), r.readMessages(fields["messages"])); err != nil {
		return nil, err
	}
	r.Extra = []byte("{")
	for _, name := range extra {
		if field := fields[name]; field.given() {
			r.Extra = slices.Concat(r.Extra, []byte(strconv.Quote(name)+":"), field.raw, []byte(","))
		}
	}
	r.Extra = append(bytes.TrimSuffix(r.Extra, []byte(",")), '}')
	return r, nil
}

func (v value) oneOf(allowed []any, why string) error {
	var given any
	if v.given() && (v.decode(&given, "") != nil || !slices.ContainsFunc(allowed, func(a any) bool { return reflect.DeepEqual(a, given) })) {
		return v.unsupported("%s", why)
	}
	return nil
}

func (r *Request) readStream(fields map[string]value) error {
	options, err := fields["stream_options"].object("include_usage", "include_obfuscation")
	return cmp.Or(err,
		fields["stream"].decode(&r.stream, "true or false"),
		options["include_usage"].decode(&r.streamUsage, "true or false"),
		options["include_obfuscation"].oneOf([]any{false}, "chunks are not padded"))
}

func (r *Request) readLimits(fields map[string]value) error {
	for _, limit := range []value{fields["max_tokens"], fields["max_completion_tokens"]} {
		var most int
		if err := limit.decode(&most, "a whole number"); err != nil {
			return err
		}
		if limit.given() && most < 1 {
			return limit.invalid("it must be 1 or more")
		}
		if most > 0 {
			r.maxWords = min(most, cmp.Or(r.maxWords, most))
		}
	}
	stop := fields["stop"]
	if one, err := stop.text(); err == nil && stop.given() {
		r.stops = []string{one}
	} else if err := stop.decode(&r.stops, "a string or a list of strings"); err != nil {
		return err
	}
	if len(r.stops) > maxStops {
		return stop.invalid("the limit is %d items", maxStops)
	}
	return nil
}
