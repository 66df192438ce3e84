package socket

import (
	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// jsonCodec differs from Connect's own in two ways. It refuses a field that it does not know, since a
// misspelt "ifSnapshot" must not become an unconditional commit. And it writes zero values, so that
// scripts always find the same fields.
type jsonCodec struct{ name string }

func (c jsonCodec) Name() string { return c.name }

func (jsonCodec) Marshal(message any) ([]byte, error) { return MarshalJSON(message.(proto.Message)) }

func (jsonCodec) Unmarshal(data []byte, message any) error {
	if len(data) == 0 {
		return nil
	}
	return protojson.Unmarshal(data, message.(proto.Message))
}

// MarshalJSON spells a response.
func MarshalJSON(message proto.Message) ([]byte, error) {
	return protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
}

// HandlerOptions are those of every service, with a limit on the size of one message.
func HandlerOptions(maxMessage int) connect.HandlerOption {
	return connect.WithHandlerOptions(
		connect.WithCodec(jsonCodec{name: "json"}),
		connect.WithCodec(jsonCodec{name: "json; charset=utf-8"}),
		connect.WithReadMaxBytes(maxMessage),
		connect.WithCompressMinBytes(1<<20),
	)
}
