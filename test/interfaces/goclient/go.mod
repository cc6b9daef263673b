module unirvqa.io/unirvqa/test/interfaces/goclient

go 1.27.0

require github.com/openai/openai-go/v3 v3.111.0

require (
	github.com/coder/websocket v1.8.17 // indirect
	github.com/tidwall/gjson v1.22.4 // indirect
	github.com/tidwall/match v1.2.3 // indirect
	github.com/tidwall/pretty v1.4.0 // indirect
	github.com/tidwall/sjson v1.2.14 // indirect
)
