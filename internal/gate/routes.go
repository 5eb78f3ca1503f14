package gate

import "net/http"

func (g *Gate) routes() (http.Handler, error) {
	mux := http.NewServeMux()
	g.handleHealth(mux)
	return mux, nil
}
