import { useEffect, useState } from "preact/hooks";
import { call, get } from "../api";
import { useAction } from "../hooks";

export type Answer = "free" | "occupied" | "cannot_tell";

export interface Frame {
  key: number;
  camera_name: string;
  taken_at: string | null;
  conditions: string[];
}

export interface Crop {
  key: number;
  slot: string | null;
  frame: Frame;
  occupied: boolean;
  p_occupied: number;
  answer: Answer;
}

interface Sheet {
  crops: Crop[];
  cursor: number;
}

/** What undo returns to. `saved` marks a page whose answers the server must take back. */
type Past = Sheet & { saved?: boolean };

export const modelsAnswer = (crop: Pick<Crop, "occupied">): Answer =>
  crop.occupied ? "occupied" : "free";

/** A page of crops to check, with undo across flips and across confirmed pages. */
export function useLabelling(api: string, onSaved: () => void) {
  const [sheet, setSheet] = useState<Sheet>();
  const [history, setHistory] = useState<Past[]>([]);
  const action = useAction();

  async function nextPage() {
    const labels = await get<Omit<Crop, "answer">[]>(`${api}/labels/to-check/`);
    setSheet({
      crops: labels.map((label) => ({ ...label, answer: modelsAnswer(label) })),
      cursor: 0,
    });
  }

  async function save(crops: Crop[], answerOf: (crop: Crop) => Answer | null) {
    const answers = crops.map((crop) => ({ key: crop.key, answer: answerOf(crop) }));
    await call("POST", `${api}/labels/answers/`, { answers });
    onSaved();
  }

  const change = (edit: (crop: Crop) => Crop) =>
    setSheet((old) => old && { ...old, crops: old.crops.map(edit) });
  useEffect(() => void action.run(nextPage), [api]);

  return {
    sheet,
    busy: action.busy,
    error: action.error,
    canUndo: history.length > 0,
    refresh: () => action.run(nextPage),
    move(cursor: number) {
      if (sheet?.crops[cursor]) setSheet({ ...sheet, cursor });
    },
    answer(index: number, answer: Answer, cursor = index) {
      if (!sheet || action.busy) return;
      setHistory([...history, { ...sheet, cursor: index }]);
      const crops = sheet.crops.map((crop, i) => (i === index ? { ...crop, answer } : crop));
      setSheet({ crops, cursor: Math.min(cursor, crops.length - 1) });
    },
    confirm() {
      if (!sheet?.crops.length || action.busy) return;
      action.run(async () => {
        await save(sheet.crops, ({ answer }) => answer);
        setHistory([...history, { ...sheet, saved: true }]);
        await nextPage();
      });
    },
    undo() {
      const past = history.at(-1);
      if (!past || action.busy) return;
      const restore = () => {
        setHistory(history.slice(0, -1));
        setSheet({ crops: past.crops, cursor: past.cursor });
      };
      if (past.saved) action.run(() => save(past.crops, () => null).then(restore));
      else restore();
    },
    tag(frame: Frame, conditions: string[]) {
      action.run(async () => {
        const tagged = await call<Frame>("PATCH", `${api}/training-frames/${frame.key}/`, {
          conditions,
        });
        const retag = (crop: Crop) =>
          crop.frame.key === frame.key ? { ...crop, frame: tagged } : crop;
        change(retag);
        setHistory((all) => all.map((past) => ({ ...past, crops: past.crops.map(retag) })));
      });
    },
  };
}
