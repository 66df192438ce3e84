package store_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// setAzure leaves only these variables, which have spaces between them and lack the start of their names.
func setAzure(t *testing.T, variables string) {
	t.Setenv("AZURE_STORAGE_ACCOUNT", "")
	t.Setenv("AZURE_STORAGE_KEY", "")
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("AZURE_STORAGE"+name, value)
	}
}

func TestEachKindOfAzureCredentialsWorks(t *testing.T) {
	address, client := azurite(t)
	everything := sas.ContainerPermissions{Read: true, Write: true, Create: true, Delete: true, List: true}
	signed, err := client.GetSASURL(everything, time.Now().Add(time.Hour), nil)
	rig.Check(t, err)
	_, token, _ := strings.Cut(signed, "?")

	emulator := "protocol=http&localemu=true&domain=" + address
	endpoint := "BlobEndpoint=http://" + address + "/account"
	withKey := "DefaultEndpointsProtocol=http;AccountName=account;AccountKey=" + azureKey + ";" + endpoint + ";"
	for name, test := range map[string]struct{ variables, settings string }{
		"a key":                   {"_ACCOUNT=account _KEY=" + azureKey, emulator + "&cdn=false&storage_account=account"},
		"settings in variables":   {"_ACCOUNT=account _KEY=" + azureKey + " _PROTOCOL=http _IS_LOCAL_EMULATOR=true _DOMAIN=" + address, ""},
		"a token":                 {"_ACCOUNT=account _SAS_TOKEN=" + token, emulator},
		"a token with its mark":   {"_SAS_TOKEN=?" + token, emulator + "&storage_account=account"},
		"a string":                {"_CONNECTION_STRING=" + withKey, ""},
		"a string and settings":   {"BLOB_CONNECTIONSTRING=" + withKey, strings.Replace(emulator, "127.0.0.1", "localhost", 1)},
		"an endpoint and a token": {"_CONNECTION_STRING=" + endpoint + ";SharedAccessSignature=" + token, ""},
		"the same with its mark":  {"_CONNECTION_STRING=" + endpoint + "/;SharedAccessSignature=?" + token, "storage_account=account"},
	} {
		t.Run(name, func(t *testing.T) {
			setAzure(t, test.variables)
			checkAbsence(t, open(t, "azblob://bucket/"+name+"?"+test.settings))
		})
	}
}

func TestAzureRefusesAnotherAccountThanTheURLNames(t *testing.T) {
	f := newFront(t, plain, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it asked for %s", r.URL) }))
	const token = ";SharedAccessSignature=sig=the-secret"
	key := ";AccountKey=" + azureKey

	for name, test := range map[string]struct{ variables, settings, want string }{
		"a key":              {"_ACCOUNT=theirs _KEY=" + azureKey, "", "AZURE_STORAGE_ACCOUNT names theirs"},
		"a token":            {"_ACCOUNT=theirs _SAS_TOKEN=sig=the-secret", "", "AZURE_STORAGE_ACCOUNT names theirs"},
		"a string":           {"_CONNECTION_STRING=AccountName=theirs;BlobEndpoint=" + f.URL + key, "", "is for theirs"},
		"the other variable": {"_ACCOUNT=mine BLOB_CONNECTIONSTRING=AccountName=theirs;BlobEndpoint=" + f.URL + key, "", "is for theirs"},
		"an endpoint's path": {"_CONNECTION_STRING=AccountName=mine;BlobEndpoint=" + f.URL + "/theirs" + token, "", "is for theirs"},
		"an endpoint's host": {"_CONNECTION_STRING=BlobEndpoint=https://theirs.blob.localhost/" + token, "", "is for theirs"},
		"no telling":         {"_CONNECTION_STRING=BlobEndpoint=" + f.URL + token, "", "add AccountName"},
		"another domain":     {"_CONNECTION_STRING=BlobEndpoint=" + f.URL + "/mine" + token, "&domain=other.localhost", "leads to 127.0.0.1"},
		"two accounts":       {"_ACCOUNT=mine _KEY=" + azureKey, "&storage_account=theirs", "given twice"},
		"a misspelling":      {"_ACCOUNT=mine _KEY=" + azureKey, "&account=theirs", "unknown setting"},
	} {
		t.Run(name, func(t *testing.T) {
			setAzure(t, test.variables)
			location, err := store.Parse("azblob://bucket/lake?storage_account=mine" + test.settings)
			rig.Check(t, err)

			_, err = store.Open(t.Context(), location)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v, want %q", err, test.want)
			}
			if strings.Contains(err.Error(), "the-secret") || strings.Contains(err.Error(), azureKey) {
				t.Errorf("%v holds a secret", err)
			}
		})
	}
}
