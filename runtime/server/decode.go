package server

import (
	"bytes"
	"encoding/base64"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// maxFieldBytes bounds each field but the photo.
const maxFieldBytes = 64 << 10

// ErrQueryString refuses settings in the URL, which would otherwise be ignored.
var ErrQueryString = problem.New(http.StatusBadRequest, "fields go in the request's body, not in its URL")

// decodeBody reads a multipart form or a JSON object into the struct at dst. A
// field that dst lacks is an error: a misspelt setting must not pass unnoticed.
func decodeBody(r *http.Request, dst any) error {
	body, err := limitBody(r)
	if err != nil {
		return err
	}
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch mediaType {
	case "multipart/form-data":
		if params["boundary"] == "" {
			return invalid("the Content-Type has no boundary; leave that header to your HTTP client")
		}
		return decodeForm(body, params["boundary"], dst)
	case jsonType:
		data, err := readJSON(body)
		if err != nil {
			return err
		}
		return decodeJSON(data, dst)
	}
	return problem.New(http.StatusUnsupportedMediaType,
		"the Content-Type must be multipart/form-data (curl -F) or application/json (curl --json)")
}

// limitBody returns r's body, which must hold the whole request.
func limitBody(r *http.Request) (io.Reader, error) {
	if r.ContentLength > queue.MaxBodyBytes {
		return nil, queue.TooLarge(queue.MaxBodyBytes)
	}
	if r.URL.RawQuery != "" {
		return nil, ErrQueryString
	}
	return http.MaxBytesReader(nil, r.Body, queue.MaxBodyBytes), nil
}

// fieldsOf maps the JSON names of a struct's fields to pointers to them.
func fieldsOf(dst any) map[string]any {
	fields := map[string]any{}
	for field, value := range reflect.ValueOf(dst).Elem().Fields() {
		if field.Anonymous {
			maps.Copy(fields, fieldsOf(value.Addr().Interface()))
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value.Addr().Interface()
	}
	return fields
}

func unknownField(quoted string, dst any) error {
	return invalid("unknown field %.60s; the fields are %s", quoted, strings.Join(slices.Sorted(maps.Keys(fieldsOf(dst))), ", "))
}

func decodeForm(body io.Reader, boundary string, dst any) error {
	fields, seen := fieldsOf(dst), map[string]bool{}
	for parts := multipart.NewReader(body, boundary); ; {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short gives a wrapped EOF
			// Only at the body's end does net/http start to watch for a hang-up.
			if _, err = io.Copy(io.Discard, body); err == nil {
				return nil
			}
		}
		if err != nil {
			return queue.ReadError(err)
		}
		name := part.FormName()
		if fields[name] == nil {
			return unknownField(strconv.Quote(name), dst)
		}
		if _, repeatable := fields[name].(*filter); seen[name] && !repeatable {
			return invalid("the field %s is given twice", name)
		}
		seen[name] = true
		value, err := io.ReadAll(part)
		if err != nil {
			return queue.ReadError(err)
		}
		if err := setField(fields[name], name, value, part.FileName() != ""); err != nil {
			return err
		}
	}
}

// setField stores one value of a form. A browser sends a field that was left
// blank as an empty value, which therefore sets nothing.
func setField(field any, name string, value []byte, isFile bool) error {
	if len(value) == 0 {
		return nil
	}
	if file, ok := field.(*photoFile); ok {
		if !isFile && len(value) <= maxFieldBytes && utf8.Valid(value) {
			return invalid("the image is text, not a file, and the server opens no path or URL; with curl, use -F image=@photo.jpg")
		}
		*file = value
		return nil
	}
	if len(value) > maxFieldBytes {
		return invalid("the field %s has %d bytes, which is far too long", name, len(value))
	}
	var err error
	switch text := string(value); field := field.(type) {
	case *filter:
		return field.addField(value)
	case *string:
		*field = text
	case **int:
		*field = new(int)
		**field, err = strconv.Atoi(strings.TrimSpace(text))
	case **float64:
		*field = new(float64)
		**field, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	case **bool:
		if *field = new(text == "on"); !**field { // a ticked checkbox
			**field, err = strconv.ParseBool(strings.TrimSpace(text))
		}
	}
	if err != nil {
		return wrongType(name, reflect.TypeOf(field))
	}
	return nil
}

func wrongType(name string, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Int:
		return invalid("%s must be a whole number", name)
	case reflect.Float64:
		return invalid("%s must be a number", name)
	case reflect.Bool:
		return invalid("%s must be true or false", name)
	case reflect.Struct:
		return invalid("the body must be a JSON object")
	}
	return invalid("%s must be a string", name)
}

func readJSON(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, queue.ReadError(err)
	}
	if !utf8.Valid(data) {
		return nil, invalid("the JSON is not UTF-8") // encoding/json would replace the bytes, and so change the question
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func decodeJSON(data []byte, dst any) error {
	// These are encoding/json's rules, without its copies of a photo's base64.
	err := json.Unmarshal(data, dst, jsonv1.DefaultOptionsV1(), json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*jsonv1.UnmarshalTypeError](err); ok {
		return wrongType(mismatch.Field, mismatch.Type)
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return unknownField(quoted, dst)
	}
	if errors.Is(err, answer.ErrInvalid) {
		return err
	}
	return invalid("the body is not JSON: %v", err)
}

// photoFile is a photo's bytes: a file in a form, and base64 in JSON.
type photoFile []byte

// UnmarshalText reads base64 as tools write it: in either alphabet, with or
// without padding and line breaks, bare or in a data URL.
func (p *photoFile) UnmarshalText(text []byte) error {
	if bytes.HasPrefix(text, []byte("data:")) {
		_, text, _ = bytes.Cut(text, []byte(","))
	}
	text = bytes.TrimRight(text, "=\r\n ")
	encoding := base64.RawStdEncoding
	if bytes.Contains(text, []byte("-")) || bytes.Contains(text, []byte("_")) { // many times as fast as ContainsAny
		encoding = base64.RawURLEncoding
	}
	var err error
	if *p, err = encoding.AppendDecode(nil, text); err != nil {
		return invalid("the image must be the photo's bytes in base64, since the server opens no path or URL: %v", err)
	}
	return nil
}
