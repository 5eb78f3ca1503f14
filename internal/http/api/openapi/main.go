// Command openapi prints the API's OpenAPI document, from which the page's types are generated.
package main

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/http/api"
)

func main() {
	handler, err := api.New(api.Options{Config: func() *config.Config { return &config.Config{} }})
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	if _, err := answer.Body.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
