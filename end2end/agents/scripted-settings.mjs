// The models and modes that the scripted agent offers.

import { RpcError } from "./json-rpc.mjs";

const CHOICES = { model: ["small", "large", "broken"], mode: ["ask", "auto"] };

/** @param {boolean} [legacy] Offer them the old way, without config options. */
export function offerSettings(legacy) {
  const picked = { model: "small", mode: "ask" };

  function settings() {
    if (legacy) {
      return {
        models: {
          currentModelId: picked.model,
          availableModels: CHOICES.model.map((name) => ({ modelId: name, name })),
        },
        modes: {
          currentModeId: picked.mode,
          availableModes: CHOICES.mode.map((name) => ({ id: name, name })),
        },
      };
    }
    /** @param {"model" | "mode"} id @param {string} name */
    const option = (id, name) => {
      const options = CHOICES[id].map((value) => ({ value, name: value }));
      return { id, name, category: id, type: "select", currentValue: picked[id], options };
    };
    return { configOptions: [option("model", "Model"), option("mode", "Mode")] };
  }

  /** @param {"model" | "mode"} id @param {string} value */
  function pick(id, value) {
    if (value === "broken" || !CHOICES[id]?.includes(value))
      throw new RpcError(-32602, `No such ${id}`);
    picked[id] = value;
    return legacy ? {} : settings();
  }

  return { picked, settings, pick };
}
