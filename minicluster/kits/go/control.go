package minicluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// fields are those of a command.
type fields map[string]any

// An Error is one that the cluster has reported.
type Error struct {
	// Kind is a name such as "TimedOut" or "Storage".
	Kind    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// post sends a command to /v1, and decodes its reply. It has no timeout, since the cluster puts a
// deadline on each of its waits.
func (c *Cluster) post(command string, request, reply any) error {
	if request == nil {
		request = fields{}
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := c.http.Post(c.Monitor+"v1/"+command, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		refusal := &Error{}
		return errors.Join(refusal, json.Unmarshal(body, refusal))
	}
	return json.Unmarshal(body, reply)
}

// ask sends a command and returns its reply, or else ends the test.
func ask[Reply any](c *Cluster, command string, request any) (reply Reply) {
	c.t.Helper()
	if err := c.post(command, request, &reply); err != nil {
		c.t.Fatalf("minicluster %s: %v", command, err)
	}
	return reply
}

func (c *Cluster) do(command string, request any) {
	c.t.Helper()
	ask[struct{}](c, command, request)
}

// find sends a command whose reply names a node.
func (c *Cluster) find(command string, request any) Node {
	c.t.Helper()
	return c.Node(ask[struct{ Node Party }](c, command, request).Node)
}

func aboutRow(table, row string) fields {
	return fields{"table": table, "row": encodeRow(row)}
}

func encodeRow(row string) map[string][]byte {
	return map[string][]byte{"base64": []byte(row)}
}

// A Row is a key that can hold any bytes.
type Row string

// UnmarshalJSON reads a string, or an object with the bytes in Base64.
func (r *Row) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(r))
	}
	var encoded struct{ Base64 []byte }
	err := json.Unmarshal(data, &encoded)
	*r = Row(encoded.Base64)
	return err
}
