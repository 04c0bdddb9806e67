/** Takes all of a terminal's output, in order, once it is known what each part is. */
export type SortedOutput = (text: string, isEcho: boolean) => void;
