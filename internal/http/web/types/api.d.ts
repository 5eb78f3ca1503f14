// The API's routes and bodies, from its OpenAPI document. The page cannot name a route or a member that is not public.

import type { components, paths } from "./openapi.js";

type Method = "get" | "post" | "put" | "patch" | "delete";

type Operations = {
  [P in keyof paths]: { [M in Method]: paths[P][M] extends object ? [`${Uppercase<M>} ${P}`, paths[P][M]] : never }[Method];
}[keyof paths];

type Operation<R> = Extract<Operations, [R, unknown]>[1];
type PathOf<O> = O extends { parameters: { path: infer P } } ? P : unknown;
type QueryOf<O> = O extends { parameters: infer P } ? Pick<P, "query" & keyof P> : unknown;
type BodyOf<O> = O extends { requestBody: { content: { "application/json": infer B } } } ? { body: B } : unknown;
type Success<O> = O extends { responses: infer R } ? R[keyof R & (200 | 201 | 202)] : never;
type JSONOf<S> = [S] extends [never] ? undefined : S extends { content: { "application/json": infer B } } ? B : undefined;

export type Route = Operations[0];
export type Input<R extends Route> = PathOf<Operation<R>> & QueryOf<Operation<R>> & BodyOf<Operation<R>>;
export type Output<R extends Route> = JSONOf<Success<Operation<R>>>;

declare global {
  /** One of the API's bodies, by its name. */
  type Api<Name extends keyof components["schemas"]> = components["schemas"][Name];
}
