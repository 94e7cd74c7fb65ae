package wire

import (
	"bytes"
	"encoding/base64"
	"io"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
)

// eventStreamType is Bedrock's binary framing of the usual events.
const eventStreamType = "application/vnd.amazon.eventstream"

// unframed reads that framing as server-sent events.
type unframed struct {
	frames  io.Reader
	decoder *eventstream.Decoder
	pending bytes.Buffer
}

func (u *unframed) Read(p []byte) (int, error) {
	for u.pending.Len() == 0 {
		frame, err := u.decoder.Decode(io.LimitReader(u.frames, maxEventBytes), nil)
		if err != nil {
			return 0, err
		}
		payload := gjson.ParseBytes(frame.Payload)
		if kind := frame.Headers.Get(":exception-type"); kind != nil {
			failure := jsonenc.Object{"type", kind.String(), "message", payload.Get("message").Str}
			u.pending.WriteString("event: error\ndata: " + string(jsonenc.Append(nil, failure)) + "\n\n")
			continue
		}
		event, err := base64.StdEncoding.DecodeString(payload.Get("bytes").Str)
		if err != nil {
			return 0, err
		}
		u.pending.WriteString("data: " + string(bytes.ReplaceAll(event, []byte("\n"), nil)) + "\n\n")
	}
	return u.pending.Read(p)
}
