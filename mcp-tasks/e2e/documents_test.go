package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/dev/testkit"
)

func TestEditDocument(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		for i, c := range []struct {
			content, old, replacement string
			all                       bool
			want, refusal             string
		}{
			{content: "# 計畫 🧾\r\n\"a\" <b>\n", old: "<b>", replacement: `\1 $1 %s`,
				want: "# 計畫 🧾\r\n\"a\" \\1 $1 %s\n"},
			{content: "keep drop", old: " drop", want: "keep"},
			{content: "a\n\nb", old: "\n\n", replacement: " ", want: "a b"},
			{content: "x x x", old: "x", replacement: "xx", all: true, want: "xx xx xx"},
			{content: "x x x", old: "x", replacement: "y", refusal: "occurs 3 times"},
			{content: "aaa", old: "aa", replacement: "b", refusal: "occurs 2 times"},
			{content: "Case", old: "case", replacement: "y", refusal: "does not occur"},
			{content: "text", old: "", replacement: "y", all: true, refusal: "old_string is empty"},
			{content: strings.Repeat("x", 30_000), old: "x", replacement: strings.Repeat("y", 900_000), all: true,
				refusal: "the limit is 1000000"},
		} {
			id := fmt.Sprint("case-", i)
			client.OK(t, "create_document", args{"doc_id": id, "content": c.content})
			edit := args{"doc_id": id, "old_string": c.old, "new_string": c.replacement, "replace_all": c.all}
			if c.refusal == "" {
				client.OK(t, "edit_document", edit).Want(t, "replacements", fmt.Sprint(strings.Count(c.content, c.old)))
			} else {
				client.Refused(t, "edit_document", edit, c.refusal)
				c.want = c.content
			}
			client.OK(t, "read_doc_contents", args{"doc_id": id}).Want(t, "content", c.want)
		}
		client.Refused(t, "edit_document", args{"doc_id": "case-1", "old_string": "keep"}, "new_string")
		client.Refused(t, "edit_document", args{"doc_id": "absent", "old_string": "a", "new_string": "b"},
			`"absent" not found`)
	})
}

func TestDocumentIDs(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client, other := s.connect(t), s.connect(t, "MCP_TASKS_PROJECT=other")
		client.OK(t, "create_document", args{"doc_id": "spec", "content": "first"})
		client.Refused(t, "create_document", args{"doc_id": "spec ", "content": "second"}, `"spec" exists already`)
		client.OK(t, "create_document", args{"doc_id": "Spec", "content": "third"})
		other.Refused(t, "read_doc_contents", args{"doc_id": "spec"}, `"spec" not found`)
		other.OK(t, "create_document", args{"doc_id": "spec", "content": "fourth"})
		other.OK(t, "list_documents", nil).Want(t, "total", "1")
		client.OK(t, "read_doc_contents", args{"doc_id": "spec"}).Want(t, "content", "first")
	})
}

func TestLongDocumentIsReadInParts(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client, content := s.connect(t), strings.Repeat("線 \"🧾\"\n", 15_000)
		client.OK(t, "create_document", args{"doc_id": "long", "content": content})
		var read strings.Builder
		for offset := "0"; offset != ""; {
			part := client.OK(t, "read_doc_contents", args{"doc_id": "long", "offset": offset})
			read.WriteString(part.Get("content"))
			offset = part.Get("next_offset")
		}
		same(t, "the parts", read.String(), content)
	})
}

func TestListDocuments(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		client.OK(t, "create_document", args{"doc_id": "api", "content": "\n# The API\nÜBER 100%"})
		client.OK(t, "create_document", args{"doc_id": "notes", "content": "about 1000"})
		for search, want := range map[string]string{"": "notes,api", "über": "api", "NOTES": "notes", "100%": "api",
			"absent": ""} {
			same(t, "the search for "+search,
				each(client.OK(t, "list_documents", args{"search": search}), "documents", "doc_id"), want)
		}
		client.OK(t, "list_documents", args{"offset": 1}).Want(t, "documents.0.title", "The API", "documents.#", "1",
			"total", "2")
	})
}

func TestConcurrentDocumentEditsLoseNone(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		const processes, edits = 4, 15
		first := s.connect(t)
		first.OK(t, "create_document", args{"doc_id": "shared", "content": "END"})
		clients := []*testkit.Client{first, s.connect(t), s.connect(t), s.connect(t)}
		var editors sync.WaitGroup
		for i := range processes * edits {
			editors.Go(func() {
				reply, err := clients[i%processes].Call(t.Context(), "edit_document",
					args{"doc_id": "shared", "old_string": "END", "new_string": fmt.Sprintf("<%d>END", i)})
				if err != nil || reply.IsError {
					t.Error(err, reply.Text)
				}
			})
		}
		editors.Wait()
		content := first.OK(t, "read_doc_contents", args{"doc_id": "shared"}).Get("content")
		for i := range processes * edits {
			holds(t, content, fmt.Sprintf("<%d>", i))
		}
	})
}

func TestDocumentsAreResources(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		writer := s.connect(t)
		contents := map[string]string{"a b/../c+d?e#f%20:@ 計畫": "# Odd name"}
		for i := range 200 {
			contents[fmt.Sprint("note-", i)] = fmt.Sprint("Note ", i)
		}
		for id, content := range contents {
			writer.OK(t, "create_document", args{"doc_id": id, "content": content})
		}
		for _, protocol := range testkit.Protocols {
			options := s.options()
			options.Protocol = protocol
			reader := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options).MCP
			listed, err := reader.ListResources(t.Context(), mcp.ListResourcesRequest{})
			testkit.Must(t, err)
			seen := map[string]bool{}
			for _, resource := range listed.Resources {
				read, err := reader.ReadResource(t.Context(),
					mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: resource.URI}})
				testkit.Must(t, err)
				text, _ := mcp.AsTextResourceContents(read.Contents[0])
				same(t, resource.URI, text.Text, contents[resource.Name])
				seen[resource.Name] = true
			}
			same(t, "the number of resources", fmt.Sprint(len(seen), len(listed.Resources)), "201 201")
			_, err = reader.ReadResource(t.Context(),
				mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "mcp-tasks://documents/absent"}})
			holds(t, fmt.Sprint(err), `"absent" not found`, map[bool]error{true: mcp.ErrInvalidParams,
				false: mcp.ErrResourceNotFound}[mcp.IsModernProtocol(protocol)].Error())
		}
	})
}

func TestListingResourcesMakesNoDataFolder(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	listed, err := s.connect(t).MCP.ListResources(t.Context(), mcp.ListResourcesRequest{})
	testkit.Must(t, err)
	if _, err := os.Stat(s.dataDir); !os.IsNotExist(err) || len(listed.Resources) != 0 {
		t.Errorf("listed %v, and the data folder gives %v", listed.Resources, err)
	}
}

func TestListingResourcesOfABrokenStoreIsAnError(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	testkit.Must(t, os.Mkdir(s.dataDir, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(s.dataDir, "tasks.db"), []byte("not a database"), 0o600))
	_, err := s.connect(t).MCP.ListResources(t.Context(), mcp.ListResourcesRequest{})
	holds(t, fmt.Sprint(err), "is not a database")
}
