import { readFileSync } from 'node:fs';

/** The fenced blocks of a page in docs/, as `{ heading, language, code }`. */
export function snippetsOf(page) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  let heading;
  return [...text.matchAll(/^#+ (.*)$|^```(\w+)\r?\n([\s\S]*?)^```/gm)].flatMap(
    ([, title, language, code]) => {
      heading = title ?? heading;
      return title ? [] : [{ heading, language, code }];
    },
  );
}
