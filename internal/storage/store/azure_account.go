package store

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/azureblob"
)

// newAzureClient takes credentials in the order of gocloud.dev, whose own client cannot have its retries turned off.
func newAzureClient(location Location) (*container.Client, error) {
	settings := location.settings()
	service, err := azureService(settings)
	if err != nil {
		return nil, err
	}
	connection := connectionInEnvironment()
	err = checkAzureAccount(settings.Get("storage_account"), connection)
	if err != nil {
		return nil, err
	}

	options := &container.ClientOptions{}
	options.Retry.MaxRetries = -1
	options.Transport = &http.Client{Transport: newTransport()}

	account := os.Getenv("AZURE_STORAGE_ACCOUNT")
	key := os.Getenv("AZURE_STORAGE_KEY")
	hasKey := account != "" && key != ""
	hasToken := service.SASToken != ""
	if connection != "" && !hasKey && !hasToken {
		return connection.open(location.bucket, settings.Get("domain"), options)
	}

	address, err := containerAddress(service, location.bucket)
	if err != nil {
		return nil, err
	}
	if hasKey {
		credential, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	}
	if hasToken {
		return container.NewClientWithNoCredential(address, options)
	}

	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

// azureService lays a URL's settings over the environment's.
func azureService(settings url.Values) (*azureblob.ServiceURLOptions, error) {
	service := azureblob.NewDefaultServiceURLOptions()
	service.SASToken = strings.TrimPrefix(service.SASToken, "?") // as the portal shows it

	for name, values := range settings {
		if len(values) > 1 {
			return nil, fmt.Errorf("the setting %s is given twice", name)
		}

		var err error
		switch name {
		case "storage_account":
			service.AccountName = values[0]
		case "domain":
			service.StorageDomain = values[0]
		case "protocol":
			service.Protocol = values[0]
		case "cdn":
			service.IsCDN, err = parseSwitch(name, values[0])
		case "localemu":
			service.IsLocalEmulator, err = parseSwitch(name, values[0])
		default:
			err = fmt.Errorf("unknown setting %q; azblob:// takes storage_account, domain, protocol, localemu and cdn", name)
		}
		if err != nil {
			return nil, err
		}
	}
	return service, nil
}

func containerAddress(service *azureblob.ServiceURLOptions, name string) (string, error) {
	address, err := azureblob.NewServiceURL(service)
	if err != nil {
		return "", err
	}
	return url.JoinPath(string(address), name)
}

// checkAzureAccount refuses a URL that names one account while the environment names another,
// since a command could then change a lake other than the one that was meant.
func checkAzureAccount(named string, connection connectionString) error {
	if named == "" {
		return nil
	}

	account := os.Getenv("AZURE_STORAGE_ACCOUNT")
	if account != "" && !strings.EqualFold(account, named) {
		return fmt.Errorf("the URL names the account %s, but AZURE_STORAGE_ACCOUNT names %s; change one of them, or unset the variable", named, account)
	}
	if connection == "" {
		return nil
	}

	account = connection.account()
	if account == "" {
		return fmt.Errorf("the URL names the account %s, but the connection string does not say which it reaches; add AccountName to it", named)
	}
	if !strings.EqualFold(account, named) {
		return fmt.Errorf("the URL names the account %s, but the connection string is for %s; change one of them, or unset the variable", named, account)
	}
	return nil
}
