package rig

import (
	"fmt"
	"net/http"
	"strings"
)

// ExpireTokens makes the catalog refuse the tokens that it has issued so far.
func (c *RESTCatalog) ExpireTokens() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for token := range c.tokens {
		c.tokens[token] = false
	}
}

// issueToken repeats a wrong secret in its refusal, as a careless server would.
func (c *RESTCatalog) issueToken(w http.ResponseWriter, r *http.Request) {
	credential := r.PostFormValue("client_id") + ":" + r.PostFormValue("client_secret")
	if r.PostFormValue("grant_type") != "client_credentials" || credential != c.options.Credential {
		answerJSON(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client", "error_description": "unknown client " + credential})
		return
	}

	token := fmt.Sprint("issued-secret-", len(c.tokens))
	c.tokens[token] = true
	answerJSON(w, http.StatusOK, map[string]any{"access_token": token, "token_type": "bearer", "expires_in": c.options.TokenSeconds})
}

// signedIn refuses a request that has no good token, or that names a namespace which is not there.
func (c *RESTCatalog) signedIn(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		isLive, wasIssued := c.tokens[token]
		isOpen := c.options.Token == "" && c.options.Credential == ""
		isFixed := token != "" && token == c.options.Token
		namespace := r.PathValue("namespace")

		switch {
		case wasIssued && !isLive:
			RefuseREST(w, 419, "AuthenticationTimeoutException", "the token has expired")
		case !isOpen && !isFixed && !isLive:
			RefuseREST(w, http.StatusUnauthorized, "NotAuthorizedException", "unknown token "+token)
		case namespace != "" && c.namespaces[namespace] == nil:
			RefuseREST(w, http.StatusNotFound, "NoSuchNamespaceException", "no such namespace")
		default:
			handle(w, r)
		}
	}
}
