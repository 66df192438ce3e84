package rig

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/api"
)

// Server is a running rlfs serve, with a client of it.
type Server struct {
	*Process
	Socket string
	client api.QueryServiceClient
}

// Serve starts rlfs serve on roots, with any flags, and returns once it answers.
func (m *Machine) Serve(args ...string) *Server {
	m.T.Helper()
	s := &Server{Process: m.Start(append([]string{"serve"}, args...)...)}
	s.Socket = s.AwaitSocket()

	transport := &http.Transport{
		MaxIdleConnsPerHost: 64,
		DisableCompression:  true,
		DialContext:         func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", s.Socket) },
	}
	m.T.Cleanup(transport.CloseIdleConnections)
	s.client = api.NewQueryServiceClient(&http.Client{Transport: transport}, "http://rlfs")
	return s
}

// Try asks a query.
func (s *Server) Try(sql string, parameters ...any) (*api.QueryResponse, error) {
	values, err := structpb.NewList(parameters)
	if err != nil {
		return nil, err
	}

	response, err := s.client.Query(context.Background(), connect.NewRequest(&api.QueryRequest{Sql: sql, Parameters: values.Values}))
	if err != nil {
		return nil, err
	}
	return response.Msg, nil
}

// Ask is Try for a query that must succeed.
func (s *Server) Ask(sql string, parameters ...any) *api.QueryResponse {
	s.t.Helper()
	response, err := s.Try(sql, parameters...)
	if err != nil {
		s.t.Fatalf("%.500s: %v\n%s", sql, err, s.Stderr())
	}
	return response
}

// Rows spells an answer as Duck.Text does.
func Rows(response *api.QueryResponse) string {
	var lines []string
	for _, row := range response.GetRows() {
		var values []string
		for _, value := range row.AsSlice() {
			values = append(values, spell(value))
		}
		lines = append(lines, strings.Join(values, ","))
	}
	return strings.Join(lines, "\n")
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}
