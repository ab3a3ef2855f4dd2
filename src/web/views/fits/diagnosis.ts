// Whether a fit can be trusted, in plain words.

import type { Schema } from "../../api/types";
import { href } from "../../route";
import { notice } from "../../ui/blocks";
import { type Child, el } from "../../ui/dom";
import { fixed } from "../../ui/format";
import type { FinishedFit } from "./fit";

const MAX_RHAT = 1.01;

/** Which of the rules for convergence a parameter breaks. */
export function faults({ request }: FinishedFit, { ess, rhat }: Schema["ParameterSummary"]) {
  return { disagrees: (rhat ?? 1) > MAX_RHAT, isScarce: (ess ?? Infinity) < (request.target_ess ?? 0) };
}

export function diagnosis(fit: FinishedFit): Child {
  const sampled = Object.entries(fit.parameters).filter(([, { ess }]) => typeof ess === "number");
  const validate = [el("a", { href: href("validation") }, "A validation"), " shows how well it predicts."];
  if (sampled.length === 0 && fit.converged) {
    return notice(
      "info",
      el("b", {}, "Nothing was sampled. "),
      "This fit has no chains to check and no posterior draws. ",
      validate,
    );
  }
  const breaking = (rule: "disagrees" | "isScarce"): string =>
    sampled
      .filter(([, summary]) => faults(fit, summary)[rule])
      .map(([name]) => name)
      .join(", ");
  const [disagreeing, scarce] = [breaking("disagrees"), breaking("isScarce")];
  const rhat = fixed(Math.max(...sampled.map(([, summary]) => summary.rhat ?? 1)), 3);
  const ess = fixed(Math.floor(Math.min(...sampled.map(([, summary]) => summary.ess ?? 0))), 0);
  const finding = (verdict: string, evidence: string) =>
    el("div", {}, el("h3", {}, verdict), el("p", { class: "muted" }, evidence));
  return [
    fit.converged
      ? notice(
          "good",
          el("b", {}, "The fit converged. "),
          "That vouches for the computation, not for the model. ",
          validate,
        )
      : notice(
          "bad",
          el("b", {}, "The fit did not converge. "),
          "Do not rely on its maps or intervals. Try a longer period, fewer covariates or a simpler model.",
        ),
    sampled.length > 0 &&
      el(
        "div",
        { class: "columns" },
        finding(
          disagreeing ? `The chains disagree about ${disagreeing}` : "The chains agree",
          `Separate runs of the sampler should find the same answer. R-hat compares them: the worst here is ${rhat}, and up to ${MAX_RHAT} passes.`,
        ),
        finding(
          scarce ? `There are too few draws of ${scarce}` : "There are enough draws",
          `Successive draws are alike, so they count for less. The fewest effective draws (ESS) of any parameter is ${ess}, and the target is ${fit.request.target_ess}.`,
        ),
      ),
  ];
}
