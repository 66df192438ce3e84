package store

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// connectionString is Azure's list of name=value fields. It holds a secret, so no error may quote it.
type connectionString string

func connectionInEnvironment() connectionString {
	return connectionString(cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING")))
}

// field takes the last of several values, as the SDK does.
func (c connectionString) field(name string) (value string) {
	for field := range strings.SplitSeq(string(c), ";") {
		rest, found := strings.CutPrefix(field, name+"=")
		if found {
			value = rest
		}
	}
	return value
}

// account is the one that requests will reach, or empty if that cannot be told.
func (c connectionString) account() string {
	name := c.field("AccountName")
	if name != "" && c.field("AccountKey") != "" { // the name is signed, so no other account would answer
		return name
	}
	return cmp.Or(accountOfEndpoint(c.field("BlobEndpoint")), name)
}

// accountOfEndpoint reads https://ACCOUNT.blob.core.windows.net, or an emulator's http://host/ACCOUNT.
func accountOfEndpoint(endpoint string) string {
	address, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}

	if strings.Contains(address.Host, ".blob.") {
		account, _, _ := strings.Cut(address.Host, ".")
		return strings.TrimSuffix(account, "-secondary")
	}
	account, _, _ := strings.Cut(strings.TrimPrefix(address.Path, "/"), "/")
	return account
}

// open refuses a domain from the URL that the connection string does not lead to, since the string decides.
func (c connectionString) open(name, domain string, options *container.ClientOptions) (*container.Client, error) {
	text := strings.ReplaceAll(string(c), "SharedAccessSignature=?", "SharedAccessSignature=")
	client, err := container.NewClientFromConnectionString(text, name, options)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(client.URL())
	if err != nil {
		return nil, err
	}

	if domain != "" && !strings.HasSuffix(dottedHost(address.Host), dottedHost(domain)) {
		return nil, fmt.Errorf("the URL names the domain %s, but the connection string leads to %s; change one of them, or unset the variable", domain, address.Host)
	}
	return client, nil
}

// dottedHost spells a host so that a domain is a suffix of its hosts.
func dottedHost(host string) string {
	return "." + strings.Replace(strings.ToLower(host), "localhost", "127.0.0.1", 1)
}
