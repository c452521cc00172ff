package toolkit

import (
	"bytes"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/reply"
)

// request is what the server itself needs from a message. mcp-go serves the protocol, except for well-formed calls
// of our tools: it would decode each several times, and turn away one with a number such as 1e999 without a log row.
type request struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Params  struct {
		Name        string          `json:"name"`
		Arguments   json.RawMessage `json:"arguments"`
		CancelledID json.RawMessage `json:"requestId"`
		Meta        struct {
			ProgressToken   json.RawMessage `json:"progressToken"`
			ProtocolVersion string          `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities    *struct{}       `json:"io.modelcontextprotocol/clientCapabilities"`
			Client          struct {
				Name string `json:"name"`
			} `json:"io.modelcontextprotocol/clientInfo"`
		} `json:"_meta"`
	} `json:"params"`
}

// isStateless reports whether the request uses a revision that has no initialize handshake.
func (r *request) isStateless() bool { return mcp.IsModernProtocol(r.Params.Meta.ProtocolVersion) }

func (r *request) isWellFormedCall() bool {
	meta := &r.Params.Meta
	return r.JSONRPC == mcp.JSONRPC_VERSION && r.Method == mcp.MethodToolsCall &&
		len(r.ID) > 0 && bytes.ContainsAny(r.ID[:1], `"-0123456789`) &&
		(!r.isStateless() || mcp.IsValidProtocolVersion(meta.ProtocolVersion) && meta.Capabilities != nil)
}

// response encodes the line that answers a call: one text block, and no structured content, which some clients would show instead.
func (s *Server) response(r *request, result Result) []byte {
	line := make([]byte, 0, len(result.Text)*3/2+256)
	line = append(append(line, `{"jsonrpc":"2.0","id":`...), r.ID...)
	line = reply.AppendString(append(line, `,"result":{"content":[{"type":"text","text":`...), result.Text)
	line = append(line, `}]`...)
	if result.Err != nil {
		line = append(line, `,"isError":true`...)
	}
	if r.isStateless() {
		line = append(line, `,"resultType":"`+mcp.ResultTypeComplete+`","_meta":{"`+mcp.MetaKeyServerInfo+`":{"name":`...)
		line = append(reply.AppendString(line, s.Name), `,"version":`...)
		line = append(reply.AppendString(line, s.Version), `}}`...)
	}
	return append(line, "}}\n"...)
}

// leadingID finds the id in the start of a request, so that the client can match a refusal to its call.
func leadingID(start []byte) mcp.RequestId {
	var id mcp.RequestId
	decoder := json.NewDecoder(bytes.NewReader(start))
	_, err := decoder.Token()
	for err == nil {
		var key json.Token
		if key, err = decoder.Token(); key == "id" {
			_ = decoder.Decode(&id) // A malformed id stays null.
			break
		} else if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	return id
}
