package tools

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

const (
	documentURIPrefix = "mcp-tasks://documents/"
	documentMIMEType  = "text/markdown"
	resourcesPerPage  = 200
	// listingTimeout keeps a stalled database from holding up a client's start.
	listingTimeout = 3 * time.Second
)

// documentURI escapes all but the characters that a variable of a URI template matches.
func documentURI(id string) string {
	return documentURIPrefix + strings.ReplaceAll(url.QueryEscape(id), "+", "%20")
}

// documentResources offers the documents as resources. Other processes add documents too,
// so the list is read from the store each time and none is registered.
func documentResources(s *service.Service) server.ServerOption {
	hooks := &server.Hooks{}
	// The hook that fills the list cannot fail the request, so this one tries the store first.
	hooks.AddOnRequestInitialization(func(ctx context.Context, _, message any) error {
		var request struct{ Method mcp.MCPMethod }
		line, _ := message.(json.RawMessage)
		if json.Unmarshal(line, &request) == nil && request.Method == mcp.MethodResourcesList {
			return listResources(ctx, s, "", &mcp.ListResourcesResult{})
		}
		return nil
	})
	hooks.AddAfterListResources(func(ctx context.Context, _ any, request *mcp.ListResourcesRequest,
		result *mcp.ListResourcesResult) {
		if err := listResources(ctx, s, request.Params.Cursor, result); err != nil {
			slog.Warn("cannot list the documents", "error", err)
		}
	})
	template := mcp.NewResourceTemplate(documentURIPrefix+"{doc_id}", "document",
		mcp.WithTemplateDescription("A plan, specification or note of the project"),
		mcp.WithTemplateMIMEType(documentMIMEType))
	return func(protocol *server.MCPServer) {
		server.WithHooks(hooks)(protocol)
		protocol.AddResourceTemplate(template,
			func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
				return readResource(ctx, s, request.Params.URI)
			})
	}
}

// listResources pages by an offset, in the base64 that mcp-go requires of a cursor.
func listResources(ctx context.Context, s *service.Service, cursor mcp.Cursor, result *mcp.ListResourcesResult) error {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	digits, _ := base64.StdEncoding.DecodeString(string(cursor))
	offset, _ := strconv.ParseUint(string(digits), 10, 31)
	heads, total, err := s.Documents(ctx, "", domain.Page{Limit: resourcesPerPage, Offset: int(offset)})
	result.Resources = make([]mcp.Resource, len(heads))
	for i, head := range heads {
		result.Resources[i] = mcp.NewResource(documentURI(head.ID), head.ID, mcp.WithResourceDescription(head.Title),
			mcp.WithMIMEType(documentMIMEType))
	}
	if end := int(offset) + len(heads); err == nil && end < total {
		result.NextCursor = mcp.Cursor(base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(end))))
	}
	return err
}

func readResource(ctx context.Context, s *service.Service, uri string) ([]mcp.ResourceContents, error) {
	id, err := url.PathUnescape(strings.TrimPrefix(uri, documentURIPrefix))
	if err != nil {
		return nil, fmt.Errorf("%.300q is not a document's address: %w", uri, err)
	}
	document, err := s.Document(ctx, id)
	if contracts.CodeOf(err) == contracts.NotFound {
		modern := mcp.IsModernProtocol(server.RequestProtocolVersion(ctx))
		return nil, server.NewHandlerError(missingResource{err, modern})
	} else if err != nil {
		return nil, err
	}
	contents := mcp.TextResourceContents{URI: uri, MIMEType: documentMIMEType, Text: document.Content}
	return []mcp.ResourceContents{contents}, nil
}

// missingResource has the error code that the client's protocol revision gives to an unknown resource.
type missingResource struct {
	error
	modern bool
}

// JSONRPCError implements server.JSONRPCErrorProvider.
func (m missingResource) JSONRPCError() mcp.JSONRPCError {
	code := mcp.RESOURCE_NOT_FOUND
	if m.modern {
		code = mcp.INVALID_PARAMS
	}
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, m.Error(), nil)
}
