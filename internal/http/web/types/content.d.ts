/** What can be put into an element. Whatever is false or missing is left out. */
export type Content = Node | string | false | null | undefined | readonly Content[];
